const result = JSON.parse(document.getElementById('result')?.textContent ?? '{}');
for (const [name, { base, verdict }] of Object.entries(result.comparisons ?? {})) {
  document.body.appendChild(document.createElement('h1')).textContent = `${name} against ${base}: ${verdict}`;
}
