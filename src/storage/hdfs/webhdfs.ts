import type { IncomingMessage } from 'node:http'
import { createStatusError, isRedirect, readBodyText, sendRequest } from '../remote/request.js'
import { type RequestContext, TransientError, toTransientError } from '../remote/retry.js'
import type { HdfsPath } from './addresses.js'

const TRANSIENT_EXCEPTIONS = [
  'StandbyException',
  'ObserverRetryOnActiveException',
  'RetriableException',
  'SafeModeException',
  'AlreadyBeingCreatedException',
  'RecoveryInProgressException',
]
/** A standby NameNode fails to check a token, and reports that inside one of these. */
const WRAPPER_EXCEPTIONS = ['SecurityException', 'InvalidToken', 'IOException', 'RemoteException', 'RuntimeException']
const WRAPPED_FAILOVER =
  /(?:^|[\s.])(?:Standby|ObserverRetryOnActive)Exception\b|is not supported in state (?:standby|observer)/
const RPC_PORT_ADVICE =
  'this port does not serve WebHDFS and may be the RPC port; use the HTTP one (9870, or 50070 on Hadoop 2), or set HADOOP_CONF_DIR'

/** HttpFS rejects an upload of any other type, and a CSRF filter any change without its header. */
const HEADERS = { 'content-type': 'application/octet-stream', 'x-xsrf-header': 'marquetry' }

export type Method = 'GET' | 'PUT' | 'POST' | 'DELETE'
export type Query = { op: string } & Record<string, string | number | boolean>

export interface FileStatus {
  type: 'FILE' | 'DIRECTORY' | 'SYMLINK'
  pathSuffix: string
  length: number
  modificationTime: number
}

/** An error from the cluster. The name of the Java class gives the cause, since 403 stands for nearly all of them. */
class RemoteException extends Error {
  constructor(
    readonly exception: string,
    message: string,
  ) {
    super(message)
  }
}

export function isException(error: unknown, ...names: string[]): boolean {
  return error instanceof RemoteException && names.includes(error.exception)
}

/** A gateway's credentials follow a redirect only to the same origin. */
export function getHeaders({ nameNodes, authorization }: HdfsPath, url: URL): Record<string, string> {
  return authorization !== undefined && new URL(nameNodes[0]).origin === url.origin
    ? { ...HEADERS, authorization }
    : HEADERS
}

export function encodePath(path: string): string {
  return path.split('/').map(encodeURIComponent).join('/')
}

/** Whether a second decoding, which the DataNodes of Hadoop 2.7 do, may make another path of it. */
export function changesWhenDecoded(path: string): boolean {
  return /[%+]/.test(path)
}

/** One attempt at each NameNode in turn. The one that responds is tried first from then on. */
export async function requestNameNode(
  file: HdfsPath,
  method: Method,
  query: Query,
  context: RequestContext,
): Promise<IncomingMessage> {
  const identity = file.authorization === undefined ? await getIdentityParameter() : {}
  const parameters = Object.entries({ ...query, ...identity }).map(
    ([name, value]) => `${name}=${encodeURIComponent(value)}`,
  )
  let lastError: unknown
  for (const baseUrl of [...file.nameNodes]) {
    try {
      const url = new URL(`${baseUrl}/webhdfs/v1${encodePath(file.path)}?${parameters.join('&')}`)
      const response = await checkResponse(
        await sendRequest(url, { method, headers: getHeaders(file, url), signal: context.signal }),
      )
      file.nameNodes.unshift(...file.nameNodes.splice(file.nameNodes.indexOf(baseUrl), 1))
      if (isRedirect(response)) response.headers.location = resolveRedirect(url, response)
      return response
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      if (code?.startsWith('HPE_')) throw new Error(RPC_PORT_ADVICE)
      if (toTransientError(error) === undefined && code !== 'ENOTFOUND') throw error
      if (toTransientError(error) || lastError === undefined) lastError = error
    }
  }
  throw lastError
}

/** Returns the JSON body of the response. Some operations have none. */
export async function executeOperation<T>(
  file: HdfsPath,
  method: Method,
  query: Query,
  context: RequestContext,
): Promise<Partial<T>> {
  const body = parseJson<T>((await readBodyText(await requestNameNode(file, method, query, context))) || '{}')
  if (body === undefined) throw new Error(RPC_PORT_ADVICE)
  return body
}

export async function getFileStatus(file: HdfsPath, context: RequestContext): Promise<FileStatus | undefined> {
  try {
    return (await executeOperation<{ FileStatus: FileStatus }>(file, 'GET', { op: 'GETFILESTATUS' }, context))
      .FileStatus
  } catch (error) {
    if (isException(error, 'FileNotFoundException', 'ParentNotDirectoryException')) return undefined
    throw error
  }
}

/** Returns a success or a redirect, and throws the error that any other response describes. */
export async function checkResponse(response: IncomingMessage): Promise<IncomingMessage> {
  if ((response.statusCode ?? 0) < 400) return response
  const text = await readBodyText(response).catch(() => '')
  if (text.includes('Hadoop IPC port')) throw new Error(RPC_PORT_ADVICE)
  const remoteException = parseJson<{ RemoteException?: { exception: string; message?: string } }>(
    text,
  )?.RemoteException
  if (remoteException === undefined) {
    if (response.statusCode !== 401) throw createStatusError(response)
    if (/^Basic\b/i.test(response.headers['www-authenticate'] ?? ''))
      throw new Error('the gateway requires a valid user and password in MARQUETRY_WEBHDFS_GATEWAY')
    throw new Error('the cluster requires Kerberos; put a delegation token in HADOOP_DELEGATION_TOKEN')
  }
  const { exception, message = '' } = remoteException
  const hint = exception === 'AccessControlException' ? '; HADOOP_USER_NAME sets the user' : ''
  const reason = `HDFS responded with ${exception}: ${redactToken(message).split('\n')[0]}${hint}`
  const isWrappedFailover = WRAPPER_EXCEPTIONS.includes(exception) && WRAPPED_FAILOVER.test(message)
  throw isWrappedFailover || TRANSIENT_EXCEPTIONS.includes(exception)
    ? new TransientError(reason)
    : new RemoteException(exception, reason)
}

function resolveRedirect(requestUrl: URL, response: IncomingMessage): string {
  const target = new URL(response.headers.location as string, requestUrl)
  if (target.protocol === 'https:' || requestUrl.protocol === 'http:') return target.href
  response.destroy()
  throw new Error('the NameNode redirects from https to http, which would expose the data and the token')
}

function redactToken(message: string): string {
  const token = process.env.HADOOP_DELEGATION_TOKEN
  return (token ? message.replaceAll(token, '…') : message).replace(/delegation=[^&\s]+/g, 'delegation=…')
}

async function getIdentityParameter(): Promise<Record<string, string>> {
  const { HADOOP_DELEGATION_TOKEN: delegation, HADOOP_USER_NAME, USER, USERNAME } = process.env
  if (delegation) return { delegation }
  return { 'user.name': HADOOP_USER_NAME || USER || USERNAME || (await import('node:os')).userInfo().username }
}

function parseJson<T>(text: string): T | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
