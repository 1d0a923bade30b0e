// V8 reserves 10 GiB of addresses for each WebAssembly memory, in place of bounds checks, which fails under `ulimit -v`.
import { readFileSync } from 'node:fs'
import { MarquetryError } from '../job/error.js'

export const WASM_PAGE_BYTES = 2 ** 16
/** With this flag of Node's, a memory reserves only its maximum size. */
export const BOUNDS_CHECK_FLAG = '--disable-wasm-trap-handler'

const INITIAL_PAGE_COUNT = 256
const MAX_PAGE_COUNT = 65535
const MIN_MAX_PAGE_COUNT = 4096

/** The process's limit in bytes, which only Linux enforces. */
export function getAddressSpaceLimit(): number {
  if (process.platform !== 'linux') return Number.POSITIVE_INFINITY
  try {
    return Number(/^Max address space +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? 'Infinity')
  } catch {
    return Number.POSITIVE_INFINITY
  }
}

/** Under a limit, the threads' memories share half of it, and the rest is Node's. */
function getMaxPageCount(): number {
  const limitBytes = getAddressSpaceLimit()
  if (limitBytes === Number.POSITIVE_INFINITY) return MAX_PAGE_COUNT
  const threadCount = process.getBuiltinModule('node:os').availableParallelism() + 1
  const pageCount = Math.floor(limitBytes / 2 / threadCount / WASM_PAGE_BYTES)
  return Math.min(Math.max(pageCount, MIN_MAX_PAGE_COUNT), MAX_PAGE_COUNT)
}

export function createMemory(): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: INITIAL_PAGE_COUNT, maximum: getMaxPageCount(), shared: true })
  } catch (cause) {
    const advice = `under ulimit -v, start Node with ${BOUNDS_CHECK_FLAG} (NODE_OPTIONS takes it too), or use fewer threads`
    throw new MarquetryError('limit', `cannot reserve address space for WebAssembly memory; ${advice}`, {}, { cause })
  }
}
