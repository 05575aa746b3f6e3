// `reprise defer` and `reprise undefer` rewrite the marked blocks. All else is yours to change.
import { translate } from './i18n.js';
import { add, afterPaint } from './page.js';

add('hero', 'h1', translate('title'));

// <feature hero_data>
import { start as startHeroData } from './features/hero_data.js';
startHeroData();
// </feature hero_data>

// <feature charts>
import { start as startCharts } from './features/charts.js';
afterPaint(startCharts);
// </feature charts>

// <feature markdown>
import { start as startMarkdown } from './features/markdown.js';
afterPaint(startMarkdown);
// </feature markdown>

// <feature analytics>
import { start as startAnalytics } from './features/analytics.js';
afterPaint(startAnalytics);
// </feature analytics>

// <feature badges>
import { start as startBadges } from './features/badges.js';
afterPaint(startBadges);
// </feature badges>
