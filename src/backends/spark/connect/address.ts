import { MarquetryError } from '../../../job/error.js'

const DEFAULT_PORT = 15002
const ADDRESS_PATTERN = /^sc:\/\/([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?\/?((?:;[\w.-]+=[^;]*)*);?$/i
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/i
const HEADER_VALUE = /^[ -~]*$/

/** What a connection string, `sc://HOST:PORT/;NAME=VALUE;…`, says. */
export interface Address {
  /** `HOST:PORT`, which is all of it that messages show. */
  target: string
  tls: boolean
  user: string
  userAgent?: string
  /** Sent with every call: the token, and each parameter that has no meaning here. */
  headers: [name: string, value: string][]
  /** A directory for the job's temporary files, which the client and the executors both reach. */
  staging?: string
}

export function parseAddress(text: string): Address {
  const [, host, port = DEFAULT_PORT, parameters] = ADDRESS_PATTERN.exec(text) ?? []
  if (host === undefined || Number(port) > 65535)
    throw createAddressError('takes sc://HOST:PORT, or sc://HOST:PORT/;NAME=VALUE;…')
  const {
    use_ssl: ssl,
    token = process.env.SPARK_CONNECT_AUTHENTICATE_TOKEN,
    user_id: user = process.env.USER ?? 'marquetry',
    user_agent: userAgent,
    session_id: session,
    staging,
    ...others
  } = Object.fromEntries(parameters.split(';').slice(1).map(parseParameter)) as Record<string, string | undefined>
  if (session !== undefined) throw createAddressError('takes no session_id, since each job has a session of its own')
  if (ssl !== undefined && !/^(?:true|false)$/i.test(ssl))
    throw createAddressError('takes use_ssl=true or use_ssl=false')
  const needsTls = Boolean(token) && !LOOPBACK.test(host)
  const tls = ssl === undefined ? needsTls : ssl.toLowerCase() === 'true'
  if (needsTls && !tls) throw createAddressError('sends a token to another machine only over TLS; drop use_ssl=false')
  const headers = Object.entries(token ? { ...others, authorization: `Bearer ${token}` } : others) as Address['headers']
  if (headers.some(([name, value]) => name.endsWith('-bin') || !HEADER_VALUE.test(value)))
    throw createAddressError('takes only printable ASCII in a token or a header')
  return { target: `${host}:${port}`, tls, user, userAgent, headers, staging }
}

function parseParameter(text: string): [string, string] {
  const name = text.slice(0, text.indexOf('='))
  try {
    return [name.toLowerCase(), decodeURIComponent(text.slice(name.length + 1))]
  } catch {
    throw createAddressError(`has a stray % in ${name}; write it as %25`)
  }
}

/** Never quotes the address, which may hold a token. */
function createAddressError(reason: string): MarquetryError {
  return new MarquetryError('usage', `--spark ${reason}`)
}
