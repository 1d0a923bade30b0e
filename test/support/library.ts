import { createRequire } from 'node:module'
import { onTestFinished, vi } from 'vitest'

/** The built library, which unlike the source can start worker threads. */
export const marquetry: typeof import('../../src/index.js') = createRequire(import.meta.url)('../../dist/index.cjs')

/** Makes the jobs of this test split their input into chunks of about `bytes`. */
export function setChunkBytes(bytes) {
  vi.stubEnv('MARQUETRY_CHUNK_BYTES', String(bytes))
  onTestFinished(() => void vi.unstubAllEnvs())
}

export const formatNdjson = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')
export const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
export const generateArray = (count, createItem) => Array.from({ length: count }, (_, i) => createItem(i))
