import { readText } from '../../datasource/auxiliary-file.js'
import { MarquetryError } from '../../job/error.js'
import type { OptionTable } from '../../job/options.js'

export interface EndpointOptions {
  /** The URL of a Vespa container, such as `http://localhost:8080`. */
  endpoint: string
  /** PEM files: the client's certificate and key, and the authorities to trust in place of the system's. */
  cert?: string
  key?: string
  caCert?: string
  tokenFile?: string
  /** The token itself. It overrides `tokenFile`, which overrides `MARQUETRY_VESPA_TOKEN`. */
  token?: string
  connections?: number
  maxInFlight?: number
  /** Seconds. */
  timeout?: number
  route?: string
}

const TOKEN_VARIABLE = 'MARQUETRY_VESPA_TOKEN'
const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/

const defineOption = (kind: 'text' | 'count', value: string, help: string) =>
  ({ kind, value, help, group: 'Feeding', local: true, min: kind === 'count' ? 1 : undefined }) as const

/** A token has no flag, since every user of a machine can read its command lines. */
export const FEED_OPTIONS = {
  endpoint: defineOption('text', 'URL', 'The Vespa container, such as http://localhost:8080'),
  cert: defineOption('text', 'FILE', "The client's certificate, in PEM"),
  key: defineOption('text', 'FILE', "The certificate's private key, in PEM"),
  caCert: defineOption('text', 'FILE', "The authorities to trust, in place of the system's"),
  tokenFile: defineOption('text', 'FILE', `A file that holds a token; by default it is taken from ${TOKEN_VARIABLE}`),
  connections: defineOption('count', 'N', 'HTTP/2 connections to use; 4 by default'),
  maxInFlight: defineOption('count', 'N', 'The maximum number of operations in flight; 512 by default'),
  timeout: defineOption('count', 'SECONDS', 'How long an operation may take; 180 by default'),
  route: defineOption('text', 'NAME', "The route for Vespa's message bus"),
} satisfies OptionTable

export interface Endpoint {
  origin: string
  /** What comes before each document's path, and the parameters of every request. */
  basePath: string
  parameters: string[]
  tls: { cert?: string; key?: string; ca?: string }
  token?: string
  connections: number
  maxInFlight: number
  timeoutMs: number
}

/** Reads the files that the options name. No message holds the token, or a URL that may hold a secret. */
export async function loadEndpoint(options: Partial<EndpointOptions>): Promise<Endpoint> {
  const { endpoint = '', connections = 4, maxInFlight = 512, timeout, route } = options
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw createUsageError('--endpoint must be a URL such as http://localhost:8080')
  if (url.username || url.password || url.search)
    throw createUsageError(
      `--endpoint takes no user, password or query; a token goes in --token-file or ${TOKEN_VARIABLE}`,
    )
  if ((options.cert === undefined) !== (options.key === undefined))
    throw createUsageError('--cert and --key go together')
  const [cert, key, ca, fileToken] = await Promise.all(
    [options.cert, options.key, options.caCert, options.tokenFile].map((path) => path && readText(path)),
  )
  const token = (options.token ?? fileToken ?? (process.env[TOKEN_VARIABLE] || undefined))?.trim()
  if (token !== undefined && !/^[!-~]+$/.test(token))
    throw createUsageError('the token must be one word of printable ASCII')
  if (url.protocol === 'http:' && (cert ?? ca) !== undefined)
    throw createUsageError('certificates need an https endpoint')
  if (url.protocol === 'http:' && token !== undefined && !LOOPBACK.test(url.hostname))
    throw createUsageError('a token would cross the network unencrypted; use an https endpoint')
  return {
    origin: url.origin,
    basePath: `${url.pathname.replace(/(\/document\/v1)?\/*$/, '')}/document/v1`,
    parameters: [timeout && `timeout=${timeout}s`, route && `route=${encodeURIComponent(route)}`].filter(
      (parameter) => typeof parameter === 'string',
    ),
    tls: { cert, key, ca },
    token,
    connections,
    maxInFlight,
    timeoutMs: 1000 * (timeout ?? 180),
  }
}

function createUsageError(reason: string): MarquetryError {
  return new MarquetryError('usage', reason)
}
