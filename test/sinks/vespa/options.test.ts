import { expect, test } from 'vitest'
import { loadEndpoint } from '../../../src/sinks/vespa/options.js'

test.each([
  [{}, /--endpoint must be a URL/],
  [{ endpoint: 'localhost:8080' }, /--endpoint must be a URL/],
  [{ endpoint: 'https://me:secret@localhost' }, /^--endpoint takes no user(?!.*secret)/],
  [{ endpoint: 'http://vespa.invalid', token: 'secret' }, /unencrypted/],
  [{ endpoint: 'https://localhost', cert: 'cert.pem' }, /go together/],
])('%j is rejected before any connection', async (options, message) => {
  await expect(loadEndpoint(options)).rejects.toThrow(message)
})

test.each(['', '/', '/document/v1/'])('an endpoint may end in "%s"', async (path) => {
  expect((await loadEndpoint({ endpoint: `http://localhost:8080${path}` })).basePath).toBe('/document/v1')
})
