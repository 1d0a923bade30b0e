/** Long enough for V8's compiler threads to finish their current work. */
const EXIT_DELAY_MS = 100

let isDedicated = false

/** Declares that this thread exists only to run jobs, so tasks may block it. A library must not block its host. */
export function markThreadDedicated(): void {
  isDedicated = true
}

export function isThreadDedicated(): boolean {
  return isDedicated
}

/**
 * Ends the process by letting its event loop drain. `process.exit` waits for V8's compiler threads, and on Node 24 it
 * hangs if one of them is waiting for this thread to collect garbage. So it is called only if a handle, such as an open
 * pipe, keeps the idle process alive.
 */
export function endProcess(exitCode: number): void {
  process.exitCode = exitCode
  setTimeout(() => process.exit(), EXIT_DELAY_MS).unref()
}

/** By then a job has loaded its code. Changing a flag invalidates V8's cached bytecode, Node's own included. */
const HEAP_LIMIT_DELAY_MS = 300

/**
 * The only place that sets a V8 flag, for a process that exists to run one job. V8 lets the main thread's heap grow to
 * four times its live size between collections, which with 2,000 columns is a sixth of the job's peak memory.
 */
export function limitHeapGrowth(): void {
  const setFlag = (): void => process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=30')
  setTimeout(setFlag, HEAP_LIMIT_DELAY_MS).unref()
}
