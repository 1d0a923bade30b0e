import type { Libbzip2 } from 'libbzip2-wasm'
import { MarquetryError } from '../job/error.js'
import { startWithoutProcessHandlers } from './emscripten.js'

const DEFAULT_LEVEL = 9
const DEFAULT_WORK_FACTOR = 30

/** The module is boxed because it has a `then` that resolves to itself, on which a promise would spin. */
let loading: Promise<{ library: Libbzip2 }> | undefined

export async function loadCompressor(level = DEFAULT_LEVEL): Promise<(uncompressed: Uint8Array) => Uint8Array> {
  loading ??= load()
  const { library } = await loading
  return (uncompressed) => {
    const result = library.compressBZ2(uncompressed, level, DEFAULT_WORK_FACTOR)
    try {
      if (result.error !== 0) throw new MarquetryError('internal', `bzip2 failed with code ${result.error}`)
      return result.output.slice()
    } finally {
      library._free(result.output.byteOffset)
      result.delete()
    }
  }
}

async function load(): Promise<{ library: Libbzip2 }> {
  const { default: start } = await import('libbzip2-wasm')
  return new Promise((resolve) => {
    const library: Libbzip2 = startWithoutProcessHandlers(() =>
      start({ onRuntimeInitialized: () => resolve({ library }) }),
    )
  })
}
