import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'

/** Distinct loopback ports that were free a moment ago. */
export async function findFreePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'))
  await Promise.all(servers.map((server) => once(server, 'listening')))
  const ports = servers.map((server) => server.address().port)
  await Promise.all(servers.map((server) => once(server.close(), 'close')))
  return ports
}

/** A server process that ends with `stop()`, or at the latest with this one. */
export function startProcess(program, args, options = {}) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options })
  let output = ''
  let running = true
  const record = (text) => {
    output = (output + text).slice(-8000)
  }
  child.stdout.on('data', record)
  child.stderr.on('data', record)
  child.on('error', record)
  const kill = () => child.kill('SIGKILL')
  process.on('exit', kill)
  const ended = new Promise((resolve) => child.on('close', resolve)).then(() => {
    running = false
    process.off('exit', kill)
  })
  return {
    /** Waits until `isReady` returns true without throwing. */
    async waitUntil(isReady, timeoutSeconds = 240) {
      for (const deadline = Date.now() + timeoutSeconds * 1000; running && Date.now() < deadline; await sleep(200)) {
        if (await isReady().catch(() => false)) return
      }
      kill()
      throw new Error(`${program} did not start:\n${output}`)
    },
    async stop() {
      kill()
      await ended
    },
  }
}
