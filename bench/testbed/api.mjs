// The site's backend: each route answers after a fixed server time.
import { createServer } from 'node:http';

const items = Array.from({ length: 120 }, (_, id) => ({ id, name: `Item ${id}`, price: 5 + ((id * 37) % 90) }));
const headline = 'Everything for the long winter evenings, picked for you this week';
const routes = new Map([
  ['/api/health', { serverMs: 0, body: {} }],
  ['/api/session', { serverMs: 40, body: { user: 'demo' } }],
  ['/api/items', { serverMs: 120, body: { headline, items } }],
]);
const headers = {
  'content-type': 'application/json',
  'access-control-allow-origin': '*',
  'access-control-allow-headers': '*',
};

createServer((request, response) => {
  const route = routes.get(String(request.url).split('?')[0]);
  if (request.method === 'OPTIONS') response.writeHead(204, headers).end();
  else if (!route) response.writeHead(404, headers).end('{}');
  else setTimeout(() => response.writeHead(200, headers).end(JSON.stringify(route.body)), route.serverMs);
}).listen(8000, '127.0.0.1');
