import { readFile } from 'node:fs/promises'
import type { FastifyInstance } from 'fastify'

const FILES = [
  { url: '/', name: 'index.html', type: 'text/html' },
  { url: '/page/main.js', name: 'main.js', type: 'text/javascript' },
  { url: '/page/style.css', name: 'style.css', type: 'text/css' },
  { url: '/page/icon.svg', name: 'icon.svg', type: 'image/svg+xml' },
]

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy to make trusted markup, the browser itself refuses to parse any string as HTML.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
]

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-cache',
}

/** Adds the web page's routes. They need no token, so they must serve nothing but the page itself. */
export function registerPage(app: FastifyInstance): void {
  for (const { url, name, type } of FILES) {
    app.get(url, async (_request, reply) => {
      const content = await readFile(new URL(`./page/${name}`, import.meta.url))
      return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(content)
    })
  }
}
