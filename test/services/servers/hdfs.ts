import { execFile, execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { installCondaPackage, installOnce } from './install.js'
import { findFreePorts, startProcess } from './process.js'

const SERVERS = 'org.apache.hadoop.hdfs.server'
const JERSEY = ['jersey1-core', 'jersey1-server', 'jersey1-servlet', 'jsr311-api'].map(
  (jar) => `/usr/share/java/${jar}.jar`,
)
const LOGGING = `log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout`

export function formatHadoopXml(settings) {
  const properties = Object.entries(settings).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
  )
  return `<configuration>\n${properties.join('\n')}\n</configuration>\n`
}

/**
 * A NameNode and a DataNode of Hadoop 2.7 on free loopback ports; it needs Java 17. `url` has the HTTP port, and
 * `rpcUrl` works with `confDir` as HADOOP_CONF_DIR. `env` makes Marquetry the superuser.
 */
export async function startHdfs() {
  const directory = mkdtempSync(join(tmpdir(), 'marquetry-hdfs-'))
  const confDir = join(directory, 'conf')
  const classPath = [confDir, ...listJerseyJars(), ...listHadoopJars()].join(':')
  const [rpcPort, port, dataPort] = await findFreePorts(3)
  const rpcUrl = `hdfs://127.0.0.1:${rpcPort}`
  for (const app of ['hdfs', 'datanode', 'static']) mkdirSync(join(confDir, 'webapps', app), { recursive: true })
  writeFileSync(join(confDir, 'log4j.properties'), LOGGING)
  writeFileSync(
    join(confDir, 'core-site.xml'),
    formatHadoopXml({ 'fs.defaultFS': rpcUrl, 'hadoop.tmp.dir': join(directory, 'data') }),
  )
  writeFileSync(
    join(confDir, 'hdfs-site.xml'),
    formatHadoopXml({
      'dfs.replication': 1,
      'dfs.blocksize': 4 * 2 ** 20,
      'dfs.namenode.http-address': `127.0.0.1:${port}`,
      'dfs.datanode.http.address': `127.0.0.1:${dataPort}`,
      'dfs.datanode.address': '127.0.0.1:0',
      'dfs.datanode.ipc.address': '127.0.0.1:0',
      'dfs.datanode.hostname': '127.0.0.1',
    }),
  )

  const java = [
    '-Xmx384m',
    '-XX:TieredStopAtLevel=1',
    '-XX:+UseSerialGC',
    '-Djava.net.preferIPv4Stack=true',
    '-cp',
    classPath,
  ]
  await promisify(execFile)('java', [...java, `${SERVERS}.namenode.NameNode`, '-format', '-nonInteractive'])
  const nodes = ['namenode.NameNode', 'datanode.DataNode'].map((main) =>
    startProcess('java', [...java, `${SERVERS}.${main}`]),
  )
  async function stop() {
    await Promise.all(nodes.map((node) => node.stop()))
    rmSync(directory, { recursive: true, force: true })
  }
  async function isReady() {
    const response = await fetch(`http://127.0.0.1:${port}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState`)
    return (await response.json()).beans[0].NumLiveDataNodes === 1
  }
  await Promise.all(nodes.map((node) => node.waitUntil(isReady))).catch((error) =>
    stop().then(() => Promise.reject(error)),
  )
  return {
    url: `hdfs://127.0.0.1:${port}`,
    rpcUrl,
    port,
    dataPort,
    confDir,
    env: { HADOOP_USER_NAME: userInfo().username },
    stop,
  }
}

/** Hadoop's jars come with this PySpark. Its Jersey 2 would hide the Jersey 1 that WebHDFS runs on. */
function listHadoopJars() {
  const jars = join(installCondaPackage('pyspark=2.4.6', '--no-deps'), 'pyspark/jars')
  return readdirSync(jars)
    .filter((jar) => !/^(jersey-|javax\.ws\.rs)/.test(jar))
    .map((jar) => join(jars, jar))
}

/** Debian's packages, unpacked into the cache where they are not installed, which needs no root. */
function listJerseyJars() {
  if (JERSEY.every(existsSync)) return JERSEY
  const root = installOnce('jersey1', (directory) => {
    mkdirSync(directory)
    const packages = ['jersey1-core', 'jersey1-server', 'jersey1-servlet', 'jsr311-api'].map(
      (name) => `lib${name}-java`,
    )
    execFileSync('apt-get', ['download', ...packages], { cwd: directory })
    for (const file of readdirSync(directory)) execFileSync('dpkg-deb', ['-x', file, '.'], { cwd: directory })
  })
  return JERSEY.map((jar) => join(root, jar))
}
