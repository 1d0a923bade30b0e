import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { installCondaPackage } from './install.js'
import { findFreePorts } from './process.js'

const START_TIMEOUT_MS = 240_000

/**
 * A Spark Connect server on loopback. With `local-cluster[N,CORES,MB]` as master, its executors are processes of their
 * own. `env` is added to their environment.
 */
export async function startSpark({ master = 'local-cluster[2,1,1024]', env = {}, conf = {} } = {}) {
  const installed = join(installCondaPackage('pyspark=4.1.2', '--no-deps'), 'pyspark')
  // Executors work under SPARK_HOME, so each server gets a home of its own.
  const home = mkdtempSync(join(tmpdir(), 'marquetry-spark-'))
  for (const name of ['bin', 'jars']) symlinkSync(join(installed, name), join(home, name))
  const [port] = await findFreePorts(1)
  const settings = {
    'spark.connect.grpc.binding.address': '127.0.0.1',
    'spark.connect.grpc.binding.port': port,
    'spark.driver.host': '127.0.0.1',
    'spark.driver.bindAddress': '127.0.0.1',
    'spark.ui.enabled': false,
    'spark.local.dir': home,
    'spark.sql.catalogImplementation': 'in-memory',
    'spark.sql.shuffle.partitions': 4,
    'spark.scheduler.minRegisteredResourcesRatio': 1,
    ...Object.fromEntries(Object.entries(env).map(([name, value]) => [`spark.executorEnv.${name}`, value])),
    ...conf,
  }
  const args = [
    ...['--class', 'org.apache.spark.sql.connect.service.SparkConnectServer', '--master', master],
    ...Object.entries(settings).flatMap(([name, value]) => ['--conf', `${name}=${value}`]),
    'spark-internal',
  ]
  const logPath = join(home, 'server.log')
  const log = openSync(logPath, 'w')
  const server = spawn(join(home, 'bin/spark-submit'), args, {
    cwd: home,
    stdio: ['ignore', log, log],
    env: {
      PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
      JAVA_HOME: process.env.JAVA_HOME,
      HOME: home,
      AWS_EC2_METADATA_DISABLED: 'true',
      SPARK_HOME: home,
      SPARK_LOCAL_IP: '127.0.0.1',
      SPARK_LOCAL_HOSTNAME: 'localhost',
      SPARK_SCALA_VERSION: '2.13',
    },
  })
  closeSync(log)
  const exited = once(server, 'exit')
  // SIGTERM, unlike SIGKILL, lets it stop its executors.
  const terminate = () => server.kill()
  process.on('exit', terminate)
  const stop = async () => {
    process.off('exit', terminate)
    terminate()
    await exited
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  }
  for (const deadline = Date.now() + START_TIMEOUT_MS; !(await isListening(port)); await sleep(250)) {
    if (server.exitCode === null && Date.now() < deadline) continue
    const text = readFileSync(logPath, 'utf8')
    await stop()
    throw new Error(`Spark did not start:\n${text.slice(-4000)}`)
  }
  return { url: `sc://127.0.0.1:${port}`, port, pid: server.pid, log: () => readFileSync(logPath, 'utf8'), stop }
}

function isListening(port) {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1')
    socket.on('error', () => resolve(false)).on('connect', () => resolve(Boolean(socket.destroy())))
  })
}
