import type { IncomingMessage } from 'node:http'
import { MarquetryError } from '../job/error.js'
import { createFileChangedError, createNotSeekableError } from './errors.js'
import { redactUrl } from './redaction.js'
import { RemoteFile } from './remote/remote-file.js'
import { createStatusError, isRedirect, readChunks, sendRequest } from './remote/request.js'
import { type RequestContext, RetryPolicy, withRetries } from './remote/retry.js'
import type { Entry, OpenFile, Storage } from './storage.js'

const MAX_REDIRECTS = 10
const PARTIAL_CONTENT = 206
const RANGE_NOT_SATISFIABLE = 416

export const httpStorage: Storage = {
  /** Requests the first byte instead of HEAD: a signed URL allows only GET, and the response shows if ranges work. */
  stat(url, signal) {
    const context = { file: redactUrl(url), signal }
    return withRetries(context, async (): Promise<Entry | undefined> => {
      const response = (await sendGet(url, context, 'bytes=0-0')).destroy()
      if (response.statusCode === 404 || response.statusCode === 410) return undefined
      if (response.statusCode !== RANGE_NOT_SATISFIABLE) requireSuccess(response)
      const range = parseContentRange(response)
      return { url, kind: range ? 'file' : 'stream', size: range?.size ?? 0, version: getVersion(response) }
    })
  },

  async open(entry, signal) {
    if (entry.kind === 'stream') return openSequential(entry, { file: redactUrl(entry.url), signal })
    async function fetchRange(offset: number, length: number, context: RequestContext): Promise<IncomingMessage> {
      const response = await sendGet(entry.url, context, `bytes=${offset}-${offset + length - 1}`)
      if (response.statusCode !== RANGE_NOT_SATISFIABLE) requireSuccess(response)
      if (parseContentRange(response)?.start === offset && getVersion(response) === entry.version) return response
      response.destroy()
      throw createFileChangedError(context.file)
    }
    return new RemoteFile(entry, { fetchRange }, signal)
  },

  async *list() {},
  create: rejectWrite,
  move: (_, to) => rejectWrite(to),
  remove: (urls) => rejectWrite(urls[0]),
  async removeEmptyDirectories() {},
}

async function rejectWrite(url: string): Promise<never> {
  throw new MarquetryError('usage', 'an http(s) URL can be read but not written', { file: redactUrl(url) })
}

/** Without ranges, an interrupted download restarts and skips the emitted bytes, if the version is unchanged. */
function openSequential(entry: Entry, context: RequestContext): OpenFile {
  async function* stream(): AsyncIterable<Uint8Array> {
    const retryPolicy = new RetryPolicy(context)
    let emittedBytes = 0
    let version = ''
    for (;;) {
      try {
        const response = requireSuccess(await sendGet(entry.url, context))
        if (emittedBytes > 0 && (version === '' || getVersion(response) !== version)) {
          response.destroy()
          throw new Error('the download was interrupted, and the server cannot resume it')
        }
        version = getVersion(response)
        let receivedBytes = 0
        for await (const chunk of readChunks(response)) {
          receivedBytes += chunk.length
          if (receivedBytes <= emittedBytes) continue
          const newBytes = chunk.subarray(chunk.length - (receivedBytes - emittedBytes))
          emittedBytes = receivedBytes
          retryPolicy.resetFailures()
          yield newBytes
        }
        return
      } catch (error) {
        await retryPolicy.waitOrThrow(error)
      }
    }
  }
  return {
    name: context.file,
    size: 0,
    read: () => Promise.reject(createNotSeekableError(context.file)),
    stream,
    async close() {},
  }
}

/** Credentials follow a redirect only to the same origin. */
async function sendGet(url: string, context: RequestContext, range?: string): Promise<IncomingMessage> {
  if (!URL.canParse(url)) throw new MarquetryError('usage', 'this is not a valid URL', { file: context.file })
  const headers = { 'accept-encoding': 'identity', ...(range && { range }) }
  let address = new URL(url)
  for (let redirectCount = 0; redirectCount <= MAX_REDIRECTS; redirectCount++) {
    const response = await sendRequest(address, { headers, signal: context.signal })
    if (!isRedirect(response)) return response
    const next = new URL(response.destroy().headers.location as string, address)
    if (next.protocol !== 'https:' && next.protocol !== address.protocol) {
      throw new Error(`the server redirects from ${address.protocol} to ${next.protocol}, which is not followed`)
    }
    if (next.origin === address.origin) [next.username, next.password] = [address.username, address.password]
    address = next
  }
  throw new Error(`the server redirects more than ${MAX_REDIRECTS} times`)
}

function requireSuccess(response: IncomingMessage): IncomingMessage {
  if (response.statusCode === 200 || response.statusCode === PARTIAL_CONTENT) return response
  throw createStatusError(response.destroy())
}

function parseContentRange(response: IncomingMessage): { start: number; size: number } | undefined {
  const match = /^bytes (\d+)-\d+\/(\d+)$/.exec(response.headers['content-range'] ?? '')
  return match && response.statusCode === PARTIAL_CONTENT
    ? { start: Number(match[1]), size: Number(match[2]) }
    : undefined
}

/** Empty if the server sends no size, ETag or modification time. */
function getVersion(response: IncomingMessage): string {
  const { etag, 'last-modified': modified } = response.headers
  return [parseContentRange(response)?.size, etag ?? modified].filter(Boolean).join('-')
}
