import { fileURLToPath } from 'node:url'
import { getStorageKind } from '../../storage/schemes.js'

/** A file's URL as Hadoop's connectors, and so Spark SQL, spell it. */
export async function toHadoopPath(url: string): Promise<string> {
  const kind = getStorageKind(url)
  if (kind === 'local') return `file://${/^file:/i.test(url) ? fileURLToPath(url) : url}`
  if (kind === 's3') return url.replace(/^s3a?:/i, 's3a:')
  if (!/^hdfs:/i.test(url)) return url
  // Hadoop takes the port of `hdfs://` for RPC, whereas here it may be that of the NameNode's web server.
  const { nameNodes, path } = (await import('../../storage/hdfs/addresses.js')).parseHdfsUrl(url)
  const named = url.split('/')[2].split(',')
  const web = nameNodes.find((origin) => named.includes(origin.split('/')[2]))
  return web === undefined ? url : web.replace(/^http(s?)/, '$1webhdfs') + path
}
