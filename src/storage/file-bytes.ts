import type { CreateOptions, Entry, Storage } from './storage.js'

export async function readFileBytes(storage: Storage, entry: Entry, signal?: AbortSignal): Promise<Buffer> {
  const file = await storage.open(entry, signal)
  try {
    const chunks: Uint8Array[] = []
    for await (const chunk of file.stream()) chunks.push(chunk)
    return Buffer.concat(chunks)
  } finally {
    await file.close()
  }
}

export async function writeFileBytes(
  storage: Storage,
  url: string,
  content: Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  options: CreateOptions,
): Promise<void> {
  const file = await storage.create(url, options)
  try {
    for await (const bytes of content instanceof Uint8Array ? [content] : content) await file.write(bytes)
    await file.commit()
  } catch (error) {
    await file.abort()
    throw error
  }
}
