import { loadBlockCodec } from '../../../compression/block.js'
import { openSeekableSource, withOpenFile } from '../../../datasource/input.js'
import { type ErrorData, MarquetryError } from '../../../job/error.js'
import { VERSION } from '../../../job/version.js'
import type { ProbedFile, ProbeResponse } from '../messages.js'
import { Staging } from '../staging.js'

const NATIVE_CODECS = ['snappy', 'zstd', 'lz4'] as const

/** Tries on an executor what the tasks will need. */
export async function probeExecutor(files: readonly ProbedFile[], stagingUrl: string): Promise<ProbeResponse> {
  const response: ProbeResponse = { version: VERSION, platform: `${process.platform}-${process.arch}` }
  response.codecError = (
    await captureError(() => Promise.all(NATIVE_CODECS.map((name) => loadBlockCodec(name))))
  )?.reason
  for (const { name, entry } of files) {
    const read = () =>
      withOpenFile(openSeekableSource({ kind: 'file', entry }, name), (file) => file.read(0, Math.min(1, file.size)))
    const error = await captureError(read)
    if (error !== undefined) return { ...response, readError: { ...error, file: name } }
  }
  response.writeError = await captureError(async () => {
    const staging = await Staging.open(stagingUrl)
    const { url } = await staging.put('probe', [Uint8Array.of(0)], new AbortController().signal)
    await staging.storage.remove([url])
    await staging.storage.removeEmptyDirectories([stagingUrl])
  })
  return response
}

function captureError(operation: () => Promise<unknown>): Promise<ErrorData | undefined> {
  return operation().then(
    () => undefined,
    (error) => MarquetryError.from(error).toData(),
  )
}
