import { createHash } from 'node:crypto'
import { detectCompression, listZipMembers } from '../../compression/stream.js'
import { decompressStream } from '../../datasource/decoding.js'
import type { Body } from '../body.js'
import { readPayloadChunks } from '../payload.js'
import { DecodedBody, withSource } from './decoded-body.js'
import type { OperationContext } from './messages.js'

/** The digest of a body's decompressed bytes, which does not depend on how they were compressed or archived. */
export async function digestBody(body: Body, context: OperationContext): Promise<string> {
  const hash = createHash('sha256')
  const decompressed = new DecodedBody(body, context)
  try {
    await decompressed.open('text')
    const { data, head } = decompressed
    if (detectCompression(head, body.fileName ?? '') === 'zip') {
      await withSource(data, context.signal, async (archive) => {
        for (const member of await listZipMembers(archive)) {
          for await (const chunk of decompressStream(member.open(), member.name)) hash.update(chunk)
        }
      })
    } else for await (const chunk of readPayloadChunks(data)) hash.update(chunk)
    return hash.digest('base64url')
  } finally {
    decompressed.close()
  }
}
