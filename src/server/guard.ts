import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { HttpError } from './problem.js'
import { isLoopback } from './settings.js'

/**
 * Rejects cross-origin browser requests. DNS rebinding can point any host name at 127.0.0.1, so
 * without a token the Host must be a loopback name too.
 */
export function checkSite(headers: IncomingHttpHeaders, hasToken: boolean): HttpError | undefined {
  const { host = '', origin } = headers
  if (!hasToken && !isLoopback(host.replace(/:\d+$/, ''))) {
    return new HttpError(403, 'forbidden', 'the Host must be localhost or a loopback address, unless a token is set')
  }
  if (origin !== undefined && origin.replace(/^https?:\/\//, '').toLowerCase() !== host.toLowerCase())
    return CROSS_ORIGIN_ERROR
  return undefined
}

/** Links, images and scripts carry no Origin, but browsers still set Sec-Fetch-Site. */
export function checkFetchSite({ 'sec-fetch-site': site = 'none' }: IncomingHttpHeaders): HttpError | undefined {
  return site === 'none' || site === 'same-origin' ? undefined : CROSS_ORIGIN_ERROR
}

const CROSS_ORIGIN_ERROR = new HttpError(403, 'forbidden', 'pages of other origins may not use this service')

export function createTokenCheck(token: string | undefined): (headers: IncomingHttpHeaders) => HttpError | undefined {
  if (token === undefined) return () => undefined
  // Digests have a fixed length, so the comparison does not leak the token's length.
  const hashToken = (text: string): Buffer => createHash('sha256').update(text).digest()
  const expected = hashToken(token)
  return ({ authorization = '' }) => {
    const presentedToken = /^Bearer +(.*)$/i.exec(authorization)?.[1] ?? ''
    if (timingSafeEqual(hashToken(presentedToken), expected)) return undefined
    return new HttpError(401, 'unauthorized', 'send the token as "Authorization: Bearer TOKEN"')
  }
}
