import { BOUNDS_CHECK_FLAG, getAddressSpaceLimit } from '../kernels/address-space.js'

/** Whether the process has an address-space limit, under which the kernels need a flag that Node reads only at start. */
export function needsRestart(): boolean {
  const flags = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? '').split(' ')]
  return !flags.includes(BOUNDS_CHECK_FLAG) && getAddressSpaceLimit() < Number.POSITIVE_INFINITY
}

/** Runs the same command in a child process with that flag, forwards `signals` to it, and ends as it does. */
export function restartWithBoundsChecks(signals: readonly NodeJS.Signals[]): void {
  const { spawn } = process.getBuiltinModule('node:child_process')
  const args = [BOUNDS_CHECK_FLAG, ...process.execArgv, ...process.argv.slice(1)]
  const child = spawn(process.execPath, args, { stdio: listInheritedDescriptors() })
  for (const signal of signals) process.on(signal, () => child.kill(signal))
  child.on('exit', (status, signal) => {
    process.exitCode = status ?? 1
    if (signal !== null) process.removeAllListeners(signal).kill(process.pid, signal)
  })
}

/** The standard streams, and any descriptor that an argument names, as the shell's `<(…)` does. */
function listInheritedDescriptors(): (number | 'ignore')[] {
  const named = process.argv.flatMap((arg) => /\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(arg)?.slice(1).map(Number) ?? [])
  const length = Math.max(2, ...named) + 1
  return Array.from({ length }, (_, descriptor) =>
    descriptor <= 2 || named.includes(descriptor) ? descriptor : 'ignore',
  )
}
