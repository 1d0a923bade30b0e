import type { IncomingMessage } from 'node:http'
import { createUniqueToken } from '../names.js'
import { createStatusError, isRedirect, readBodyText, sendRequest } from '../remote/request.js'
import { type RequestContext, TransientError } from '../remote/retry.js'
import type { HdfsPath } from './addresses.js'
import { getHeaders, type Method, type Query, requestNameNode } from './webhdfs.js'

/** Asks the NameNode for the DataNode of one read or upload. Each call after the first is a retry after a failure. */
export class DataNodeSelector {
  /** As `host:port`, the form in which Hadoop's own client sends them. */
  private readonly failedNodes = new Set<string>()

  constructor(private readonly context: RequestContext) {}

  /** The URL of the redirect. A server that sends the data itself, as HttpFS does, gives its response instead. */
  async selectNode(file: HdfsPath, method: Method, query: Query): Promise<URL | IncomingMessage> {
    const response = await this.requestExcludingFailed(file, method, query)
    if (!isRedirect(response)) return response
    await readBodyText(response)
    const url = new URL(response.headers.location as string)
    // A gateway redirects to itself.
    if (!file.nameNodes.some((baseUrl) => new URL(baseUrl).origin === url.origin)) this.failedNodes.add(url.host)
    return url
  }

  private async requestExcludingFailed(file: HdfsPath, method: Method, query: Query): Promise<IncomingMessage> {
    if (this.failedNodes.size > 0) {
      try {
        return await requestNameNode(
          file,
          method,
          { ...query, excludedatanodes: [...this.failedNodes].join() },
          this.context,
        )
      } catch {
        // No other DataNode has the block, so the failed ones are tried again.
        this.failedNodes.clear()
      }
    }
    return requestNameNode(file, method, query, this.context)
  }
}

const doubleDecodingByOrigin = new Map<string, boolean>()

/**
 * The DataNodes of Hadoop 2.7 decode a path twice, and would silently open `a b` for `a%20b`. For a name that ends in a
 * lone `%`, they respond with 400 where a correct one responds with 404.
 */
export async function decodesPathTwice(file: HdfsPath, url: URL, { signal }: RequestContext): Promise<boolean> {
  if (!doubleDecodingByOrigin.has(url.origin)) {
    const probeUrl = replaceFilePath(url, `/${createUniqueToken()}%25`)
    const response = (await sendRequest(probeUrl, { headers: getHeaders(file, probeUrl), signal })).destroy()
    if (createStatusError(response) instanceof TransientError) throw createStatusError(response)
    doubleDecodingByOrigin.set(url.origin, response.statusCode === 400)
  }
  return doubleDecodingByOrigin.get(url.origin) === true
}

export function replaceFilePath(url: URL, encodedPath: string): URL {
  const result = new URL(url)
  result.pathname = url.pathname.replace(/(?<=\/webhdfs\/v1)\/.*/s, () => encodedPath)
  return result
}
