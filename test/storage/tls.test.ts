import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:https'
import { promisify } from 'node:util'
import { generate } from 'selfsigned'
import { expect, onTestFinished, test } from 'vitest'
import { formatNdjson, generateArray } from '../support/library.js'
import { createRandom } from '../support/random.js'
import { CLI, createTestDirectory } from '../support/test-directory.js'

// A response's buffers are freed as soon as they are copied, and TLS allocates its buffers differently.
test.each(['with a Content-Length', 'in chunks'])(
  'a file read over TLS, with each range sent %s, arrives unchanged',
  async (framing) => {
    const generator = createRandom(4)
    const text = formatNdjson(generateArray(150_000, (id) => ({ id, text: `${generator.next()}`.repeat(3) })))
    const bytes = Buffer.from(text)
    const extensions = [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }]
    const { private: key, cert } = await generate([{ name: 'commonName', value: 'test' }], {
      keyType: 'ec',
      extensions,
    })
    const server = createServer({ key, cert }, (request, response) => {
      const [, first = 0, last = bytes.length - 1] = /(\d+)-(\d+)/.exec(request.headers.range ?? '') ?? []
      const body = bytes.subarray(Number(first), Number(last) + 1)
      const headers = {
        etag: '"1"',
        'accept-ranges': 'bytes',
        'content-range': `bytes ${first}-${last}/${bytes.length}`,
      }
      if (framing === 'with a Content-Length' || request.method === 'HEAD') headers['content-length'] = body.length
      response.writeHead(request.headers.range ? 206 : 200, headers)
      for (let offset = 0, size = 0; offset < body.length; offset += size) {
        size = 1 + generator.below(40_000)
        response.write(body.subarray(offset, offset + size))
      }
      response.end()
    })
    onTestFinished(() => void server.close())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const t = createTestDirectory()
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: t.write('ca.pem', cert) }
    const url = `https://127.0.0.1:${server.address().port}/rows.ndjson`
    await promisify(execFile)(process.execPath, [CLI, 'convert', url, t.path('out.ndjson')], { env })
    expect(t.read('out.ndjson') === text).toBe(true)
  },
)
