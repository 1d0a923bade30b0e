import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { unescape as percentDecode } from 'node:querystring'
import { MarquetryError } from '../../job/error.js'
import { redactUrl } from '../redaction.js'

/** Hadoop 3's, then Hadoop 2's. */
const DEFAULT_HTTP_PORTS = { http: [9870, 50070], https: [9871, 50470] }
const DEFAULT_RPC_PORT = '8020'
const GATEWAY_VARIABLE = 'MARQUETRY_WEBHDFS_GATEWAY'
const HOST_AND_PORT = /^([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?$/i

type Protocol = keyof typeof DEFAULT_HTTP_PORTS
type Settings = Map<string, string>

export interface HdfsPath {
  /** The base URLs of the NameNodes' web servers, of which one should be active, or that of a gateway. */
  nameNodes: string[]
  /** The value of the Authorization header for a gateway. */
  authorization?: string
  /** Absolute, with no trailing slash. It is not percent-decoded. */
  path: string
}

const nameNodeCache = new Map<string, string[]>()

export function parseHdfsUrl(url: string): HdfsPath {
  const [, scheme, authority, path] = /^([^:]+):\/\/([^/]*)(.*)$/s.exec(url) as RegExpExecArray
  const configDirectory = process.env.HADOOP_CONF_DIR
  const gateway = findGateway(authority)
  const cacheKey = JSON.stringify([scheme, authority, configDirectory, gateway?.baseUrl])
  const nameNodes =
    nameNodeCache.get(cacheKey) ??
    (gateway ? [gateway.baseUrl] : resolveNameNodes(scheme.toLowerCase(), authority, readSettings(configDirectory)))
  if (nameNodes.length === 0) {
    const reason =
      'name the NameNode, as in hdfs://HOST:9870/PATH, or set HADOOP_CONF_DIR; the user goes in HADOOP_USER_NAME'
    throw new MarquetryError('usage', reason, { file: redactUrl(url) })
  }
  nameNodeCache.set(cacheKey, nameNodes)
  return { nameNodes, authorization: gateway?.authorization, path: path.replace(/\/+/g, '/').replace(/\/$/, '') || '/' }
}

/** The gateway, such as Knox, serves the URLs that name it or no host, so its password reaches no other server. */
function findGateway(authority: string): { baseUrl: string; authorization?: string } | undefined {
  const setting = process.env[GATEWAY_VARIABLE]
  if (!setting) return undefined
  const url = URL.canParse(setting) ? new URL(setting) : undefined
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:')
    throw new MarquetryError(
      'usage',
      `${GATEWAY_VARIABLE} takes a URL such as https://USER:PASSWORD@HOST:8443/gateway/default`,
    )
  if (!['', url.host, url.hostname].includes(authority.toLowerCase())) return undefined
  const baseUrl = url.origin + url.pathname.replace(/(\/webhdfs\/v1)?\/*$/, '')
  if (url.username === '') return { baseUrl }
  const credentials = percentDecode(`${url.username}:${url.password}`)
  return { baseUrl, authorization: `Basic ${Buffer.from(credentials).toString('base64')}` }
}

function resolveNameNodes(scheme: string, authority: string, settings: Settings): string[] {
  const isSecure = scheme === 'swebhdfs' || (scheme === 'hdfs' && settings.get('dfs.http.policy') === 'HTTPS_ONLY')
  const protocol = isSecure ? 'https' : 'http'
  const names = authority || (/^\w+:\/\/([^/]+)/.exec(settings.get('fs.defaultFS') ?? '')?.[1] ?? '')
  return names.split(',').flatMap((name) => {
    const [, host, port] = HOST_AND_PORT.exec(name) ?? []
    if (host === undefined || Number(port) > 65535) return []
    const configured = findConfiguredAddresses(host, port, protocol, settings)
    const defaults = (port ? [port] : DEFAULT_HTTP_PORTS[protocol]).map((number) => `${host}:${number}`)
    return (configured.length > 0 ? configured : defaults).map((address) => `${protocol}://${address}`)
  })
}

/** The web addresses for a name service, or for the NameNode that has this RPC address. */
function findConfiguredAddresses(
  host: string,
  port: string | undefined,
  protocol: Protocol,
  settings: Settings,
): string[] {
  const rpcAddresses = new Map([['', settings.get('fs.defaultFS')?.split('/')[2] ?? '']])
  for (const [name, value] of settings) {
    const suffix = /^dfs\.namenode\.rpc-address(\..+|)$/.exec(name)?.[1]
    if (suffix !== undefined) rpcAddresses.set(suffix, value)
  }
  const members = settings.get(`dfs.ha.namenodes.${host}`)?.split(',')
  const suffixes =
    members?.map((member) => `.${host}.${member.trim()}`) ??
    [...rpcAddresses]
      .filter(([suffix, address]) => {
        const [, rpcHost, rpcPort = DEFAULT_RPC_PORT] = HOST_AND_PORT.exec(address) ?? []
        return suffix === `.${host}` || (rpcHost === host && (port ?? rpcPort) === rpcPort)
      })
      .map(([suffix]) => suffix)
  return suffixes.flatMap((suffix) => {
    const rpcHost = HOST_AND_PORT.exec(rpcAddresses.get(suffix) ?? '')?.[1] ?? host
    const address = settings.get(`dfs.namenode.${protocol}-address${suffix}`)
    return (
      address?.replace(/^0\.0\.0\.0(?=:)/, rpcHost) ??
      DEFAULT_HTTP_PORTS[protocol].map((httpPort) => `${rpcHost}:${httpPort}`)
    )
  })
}

/** Hadoop's files are flat lists of names and values, and the few that are read here contain no markup. */
function readSettings(configDirectory: string | undefined): Settings {
  const settings: Settings = new Map()
  const files = configDirectory
    ? ['core-site.xml', 'hdfs-site.xml'].map((name) => join(configDirectory, name)).filter(existsSync)
    : []
  for (const file of files) {
    const xml = readFileSync(file, 'utf8').replace(/<!--.*?-->/gs, '')
    for (const [property] of xml.matchAll(/<property\b.*?<\/property>/gs)) {
      const [name, value] = [/<name>([^<]*)/, /<value>([^<]*)/].map((tag) => tag.exec(property)?.[1].trim())
      if (name && value) settings.set(name === 'fs.default.name' ? 'fs.defaultFS' : name, value)
    }
  }
  for (const [name, value] of settings) {
    settings.set(
      name,
      value.replace(/\$\{([^}]+)\}/g, (reference, referencedName) => settings.get(referencedName) ?? reference),
    )
  }
  return settings
}
