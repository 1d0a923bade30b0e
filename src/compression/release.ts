import { MessageChannel } from 'node:worker_threads'

const { port1: closed } = new MessageChannel()
closed.close()

/**
 * Frees bytes that span their entire buffer and will not be read again. Sockets allocate thousands of such buffers, and V8
 * would let 64 MB of them accumulate before a full collection. A buffer that is transferred to a closed port is freed
 * at once, so the next one gets memory that is still in the processor's cache.
 */
export function releaseBuffer({ buffer, byteLength }: Uint8Array): void {
  if (byteLength === buffer.byteLength) closed.postMessage(undefined, [buffer as ArrayBuffer])
}
