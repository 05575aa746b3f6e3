// What the page is drawn from. Numbers that were not measured are null. A merged result comes from other people's
// files, so any member may also be missing or of another type: that may cost a section, but must do no more.

/**
 * The result: see docs/commands.md, verdicts.md and why.md.
 *
 * @typedef {Record<string, number | null>} Numbers
 * @typedef {{delta: number | null, low: number | null, high: number | null, threshold?: number}} Difference
 * @typedef {{kind: string, variant: string, message: string}} Concern
 * @typedef {{transferBytes: number, startMs: number, endMs: number | null}} Usual
 *
 * @typedef {object} Variant
 * @property {string | null} dist
 * @property {Numbers} metrics
 * @property {Numbers[]} samples
 * @property {Numbers} criticalPath
 * @property {Numbers} [lcpParts]
 * @property {string | null} lcpElement
 * @property {string} finalUrl
 * @property {string[]} errors
 *
 * @typedef {object} Noise
 * @property {{round: number, metric: string, deltaMs: number, usualMs: number}[]} outliers
 * @property {string | null} verdictWithoutOutliers
 * @property {{variant: string, metric: string, lowMs: number, lowCount: number, highMs: number, highCount: number}[]} humps
 *
 * @typedef {object} Change
 * @property {string[]} changes
 * @property {string} name
 * @property {string} url
 * @property {Usual | null} base
 * @property {Usual | null} candidate
 * @property {boolean} beforeLcp
 * @property {boolean} isLcp
 *
 * @typedef {object} Comparison
 * @property {string} verdict
 * @property {string} base
 * @property {Record<string, Difference>} metrics
 * @property {Record<string, Difference>} criticalPath
 * @property {Concern[]} concerns
 * @property {number | null} [morePairs]
 * @property {Noise} [noise]
 * @property {Record<string, Difference>} [lcpParts]
 * @property {string[]} [why]
 * @property {Change[]} [requests]
 * @property {{round: number, variant: string, request: string, ttfbMs: number, medianMs: number}[]} [outliers]
 * @property {{verdict: string} | null} [withoutOutliers]
 * @property {Parity} [parity]
 *
 * @typedef {object} Calibration
 * @property {string} verdict
 * @property {Concern[]} concerns
 * @property {{row: string, ok: boolean, fieldMs: number, replayMs: number | null, errorMs: number | null, allowedMs: number}[]} rows
 * @property {{summary: string} | null} divergence
 *
 * @typedef {{network: string, cpu: number, result: Result | null, error?: string | null}} Cell
 * @typedef {{network: string, cpu: number, verdict: string, fcpOnly: boolean}} Corner
 * @typedef {{networks: string[], cpus: number[], cells: Cell[], changes: {variant: string, from: Corner, to: Corner}[]}} Sweep
 *
 * @typedef {object} Result
 * @property {boolean} valid
 * @property {string[]} invalidReasons
 * @property {string[]} warnings
 * @property {Record<string, Variant>} variants
 * @property {Record<string, Comparison>} comparisons
 * @property {number} runs
 * @property {{stop: string, maxTimeS: number | null}} [sampling]
 * @property {{variant: string, metric: string, limit: number, value: number | null, ok: boolean, loadsOver: number}[]} [budgets]
 * @property {Calibration | null} [calibration]
 * @property {{throttled: boolean, linkTrace: boolean, bandwidthMbps: number, rttMs: number, lossPercent: number, cpu: number}} [conditions]
 * @property {{variant: string, round: number, reason: string}[]} [voidLoads]
 * @property {{chromeVersion?: string, renderer?: string, cores: number, spareCores: number}} [machine]
 * @property {Record<string, string>} [next]
 * @property {string | null} [label]
 * @property {string} [archive]
 * @property {number} [seed]
 * @property {Sweep} [sweep]
 * @property {string} [dist] of the lab
 */

/**
 * The pictures.
 *
 * @typedef {object} Fetch one request
 * @property {string} key equal for its counterpart in another load, whatever hash its name has there
 * @property {string} method
 * @property {string} url
 * @property {string | null} type
 * @property {string | null} priority
 * @property {number} status
 * @property {number} bytes
 * @property {number} startMs
 * @property {number | null} sentMs
 * @property {number | null} firstByteMs
 * @property {number | null} endMs
 *
 * @typedef {object} Load
 * @property {string} name
 * @property {number | null} fcpMs
 * @property {number | null} lcpMs
 * @property {string | null} gateUrl
 * @property {string | null} [lcpUrl]
 * @property {Fetch[]} requests
 * @property {{stepMs: number, bytes: number[]} | null} [traffic] what came down the link; only of a throttled replay
 *
 * @typedef {object} Film
 * @property {string} name
 * @property {number | null} fcpMs
 * @property {number} lcpMs
 * @property {number | null} cutMs when Chrome ran out of pictures
 * @property {{atMs: number, jpeg: string}[]} frames
 *
 * @typedef {{version?: number, loads?: Load[], field?: Load, films?: Film[], filmsLeftOut?: boolean, cells?: (Pictures | null)[], flames?: Flame[]}} Pictures
 */

/**
 * What a section gets. It returns null if it has nothing to show.
 *
 * @typedef {{name: string, variant: Variant, load?: Load, film?: Film}} Build
 * @typedef {object} View
 * @property {Result} result
 * @property {Pictures} pictures
 * @property {Build[]} builds the base and the chosen candidate, or one build alone
 * @property {Comparison} [comparison]
 * @typedef {(view: View) => HTMLElement | null} Section
 */
export {};

/**
 * The lab's results: see docs/coverage.md, profile.md, discovery.md and lab.md.
 *
 * @typedef {{id: string, state: string, summary: string, next: string | null}} Check
 * @typedef {{totalBytes: number, coldBytes: number, settleBytes: number}} Sizes
 * @typedef {Sizes & {source: string, chunk: string, kind: string, package: string | null, framework: boolean, timing: string, reason?: string | null}} ModuleRow
 * @typedef {Sizes & {file: string, timing: string, reason: string | null}} ChunkRow
 * @typedef {{totalBytes: number, usedBytes: number, unusedBytes: number, conditionalBytes: number, otherBytes: number}} RuleBytes
 *
 * @typedef {object} Coverage
 * @property {string} leadCut
 * @property {Sizes & {initial: Sizes}} totals
 * @property {ModuleRow[]} modules
 * @property {ModuleRow[]} coldAtPaint
 * @property {ChunkRow[]} chunks
 * @property {ChunkRow[]} [thirdParty]
 * @property {(Sizes & {package: string | null, framework: boolean})[]} packages
 * @property {{sheets: (RuleBytes & {file: string, ofBuild: boolean})[], sources: (RuleBytes & {source: string | null, sheet: string})[]}} css
 * @property {string[]} [notCovered]
 * @property {string[]} [warnings]
 * @property {Check[]} checks
 *
 * @typedef {object} Profile
 * @property {string} cut
 * @property {number} totalMs
 * @property {number} sourceMs
 * @property {number} unattributedMs
 * @property {number} engineMs
 * @property {{source: string, selfMs: number, framework: boolean}[]} modules
 * @property {{kind: string, script: string | null, selfMs: number, reason: string | null}[]} unattributed
 * @property {{name: string, selfMs: number}[]} engine
 * @property {string[]} [warnings]
 *
 * @typedef {{ancestor: string, files: string[], bytes: number, runsAffected: number, delayMs: number}} LateGroup
 * @typedef {{lcp: {runs: number} & Record<string, LateGroup[]>}} Discovery
 *
 * @typedef {object} Lab
 * @property {Check[]} checks
 * @property {{checks: Check[]}} [verdict]
 * @property {boolean | null} [keep]
 * @property {string} [keepReason]
 * @property {Result['variants']} [variants] with all else of a Result
 * @property {Coverage | null} [coverage]
 * @property {Profile | null} [profile]
 * @property {Discovery | null} [chunkDiscovery]
 * @property {Parity | null} [parity]
 * @property {Standing | null} [original]
 * @property {object | null} [overruled] what the times alone said of `keep`
 */

/**
 * Parity: see docs/parity.md.
 *
 * @typedef {'first' | 'full'} ShotName
 * @typedef {{shot: ShotName, x: number, y: number, width: number, height: number, pixels: number, elements: string[], why: string | null}} Region
 *
 * @typedef {object} PageParity
 * @property {string} page
 * @property {{width: number, height: number}} viewport
 * @property {string} state
 * @property {string[]} reasons
 * @property {string[]} [notes]
 * @property {Region[]} [regions]
 * @property {{reason: string} | null} [approved]
 * @property {string | null} [folder]
 * @property {Record<string, string>} [evidence]
 *
 * @typedef {{state: string, pages: PageParity[], identical?: boolean, notes?: string[], frozen?: boolean, partial?: boolean, against?: string | null, original?: Standing | null}} Parity
 * @typedef {{state: string, notices: string[]}} Standing
 *
 * @typedef {object} Shot
 * @property {(number | null)[] | null} pngs the places in Evidence.pngs of before, after and their difference; null if they were left out
 * @property {number | null} top where on the page they start, if they are only a band of it
 *
 * @typedef {{pngs: string[]} & Record<ShotName, Record<string, Shot>>} Evidence each page's shots, by its folder
 */

/**
 * After the load: see docs/view.md, trace.md and interact.md.
 *
 * @typedef {{name: string, file?: string | null, line?: number | null, native?: boolean}} Call
 * @typedef {Call & {selfMs: number, totalMs: number}} TopCall
 * @typedef {Call & {selfMs: number, otherSelfMs: number, differenceMs: number, status: string}} CallChange
 *
 * @typedef {object} Flame
 * @property {string} title
 * @property {Call[]} frames
 * @property {{frame: number[], parent: number[]}} nodes a parent comes before its children, and node 0 is the root
 * @property {number[]} selfUs by node
 * @property {{node: number[], atUs: number[]}} samples in time order, from 0; time that is no call's is on the root
 * @property {number} endUs
 *
 * @typedef {Record<string, Numbers>} Activities ms, cpuMs and events
 * @typedef {{name: string, activities: Activities, threads?: {name: string, activities: Activities}[]}} Traced
 * @typedef {{summary: string, liesIn: string[], activities: Record<string, {ms: number, cpuMs: number | null, clock?: 'ms' | 'cpuMs', finding?: string}>}} TraceDifference
 * @typedef {Pick<Result, 'valid' | 'invalidReasons' | 'warnings' | 'next'> & {renderer: string | null, meanings: Record<string, string>}} Judged
 *
 * @typedef {object} ViewResult
 * @property {'view'} kind
 * @property {string} file
 * @property {{name: string} | null} thread
 * @property {string | null} renderer
 * @property {number} totalMs
 * @property {number} programMs
 * @property {number} probeMs
 * @property {number} idleMs
 * @property {number} durationMs
 * @property {number} samples
 * @property {string[]} warnings
 * @property {{reason: string | null}[]} scripts
 * @property {Record<string, string>} meanings
 * @property {Activities} [activities]
 * @property {Traced['threads']} [threads]
 * @property {Pick<ViewResult, 'file' | 'totalMs' | 'warnings' | 'scripts' | 'activities'> & {otherTotalMs: number, differenceMs: number, note: string, calls: CallChange[]}} [comparison]
 *
 * @typedef {object} TraceParts
 * @property {'trace'} kind
 * @property {string | null} phase
 * @property {string} note
 * @property {(Traced & {file: string | null, durationMs: number})[]} builds
 * @property {TraceDifference | null} difference
 * @typedef {Judged & TraceParts} TraceResult
 *
 * @typedef {Difference & {verdict?: string}} Shift
 * @typedef {{name: string, figures: Record<string, Numbers>, inpTarget: string | null, measures: {name: string, count: number, totalMs: number}[]}} PlayedPhase
 * @typedef {{dist: string, rejected: string | null, phases: PlayedPhase[], errors: string[], unrecorded: {method: string, url: string}[], concerns: Concern[]}} Played
 * @typedef {{name: string, verdict: string, figures: Record<string, Shift>, measures: (Shift & {name: string})[]}} PhaseChange
 * @typedef {{verdict: string, base: string, summary: string, morePairs: number | null, concerns: Concern[], phases: PhaseChange[]}} PlayedComparison
 *
 * @typedef {object} InteractionParts
 * @property {'interact'} kind
 * @property {string} url
 * @property {{width: number, height: number}} viewport
 * @property {{name: string, phases: string[]}} workload
 * @property {{id: string, label: string, unit: string, decimals: number}[]} figures
 * @property {Record<string, Played>} variants
 * @property {Record<string, PlayedComparison>} comparisons
 * @typedef {Judged & InteractionParts & Pick<Result, 'archive' | 'conditions' | 'label' | 'machine' | 'runs' | 'seed' | 'voidLoads'>} Interaction
 *
 * @typedef {ViewResult | TraceResult | Interaction} AfterLoad
 */
