import { createHash } from 'node:crypto'
import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  UploadPartCommand,
  UploadPartCopyCommand,
} from '@aws-sdk/client-s3'
import { type ObjectLocation, requestS3, requireResult, type S3Context, type S3Request } from './request.js'

export const FIRST_PART_BYTES = 8 * 2 ** 20
const MAX_PART_COUNT = 10_000
const MAX_DOUBLING_COUNT = 9

type PartInput = ObjectLocation & { UploadId: string; PartNumber: number }

/**
 * The size of the part with this index. Doubling it lets an object reach terabytes within the limit on parts. R2 needs
 * parts of one size, so on a custom endpoint the doubling starts only near that limit.
 */
export function getPartBytes(partIndex: number, isCustomEndpoint: boolean): number {
  const equalPartCount = isCustomEndpoint ? 9000 : 900
  const partsPerDoubling = (MAX_PART_COUNT - equalPartCount) / (MAX_DOUBLING_COUNT + 1)
  const doublingCount = Math.ceil((partIndex + 1 - equalPartCount) / partsPerDoubling)
  return FIRST_PART_BYTES * 2 ** Math.min(Math.max(doublingCount, 0), MAX_DOUBLING_COUNT)
}

/** A bucket with Object Lock rejects an upload without this header. */
export function computeContentMd5(body: Uint8Array): string {
  return createHash('md5').update(body).digest('base64')
}

/** The requests of one multipart upload, which is created with its first part. Parts are numbered in call order. */
export class MultipartUpload {
  private readonly parts: CompletedPart[] = []
  private uploadId?: Promise<string>

  constructor(
    private readonly location: ObjectLocation,
    private readonly Metadata: Record<string, string>,
    private readonly context: S3Context,
  ) {}

  get partCount(): number {
    return this.parts.length
  }

  uploadPart(Body: Buffer): Promise<void> {
    const ContentMD5 = computeContentMd5(Body)
    return this.addPart((part) => ({
      send: async (client, options) =>
        (await client.send(new UploadPartCommand({ ...part, Body, ContentMD5 }), options)).ETag,
    }))
  }

  /** Copies the bytes `[start, end)` of another object on the server. */
  copyPart(CopySource: string, start: number, end: number): Promise<void> {
    return this.addPart((part) => ({
      async send(client, options) {
        const command = new UploadPartCopyCommand({ ...part, CopySource, CopySourceRange: `bytes=${start}-${end - 1}` })
        return requireResult((await client.send(command, options)).CopyPartResult?.ETag)
      },
    }))
  }

  async createCompletion(IfNoneMatch: string | undefined): Promise<S3Request<unknown>['send']> {
    const input = {
      ...this.location,
      IfNoneMatch,
      UploadId: await this.uploadId,
      MultipartUpload: { Parts: this.parts },
    }
    return async (client) => {
      const { ETag, Key, Location } = await client.send(new CompleteMultipartUploadCommand(input))
      requireResult(ETag ?? Key ?? Location)
      this.uploadId = undefined
    }
  }

  /** Never throws. */
  async abort(): Promise<void> {
    const UploadId = await this.uploadId?.catch(() => undefined)
    if (UploadId === undefined) return
    this.uploadId = undefined
    const command = new AbortMultipartUploadCommand({ ...this.location, UploadId })
    await requestS3({ ...this.context, signal: undefined }, { send: (client) => client.send(command) }).catch(() => {})
  }

  private async addPart(createRequest: (part: PartInput) => S3Request<string | undefined>): Promise<void> {
    const { location, Metadata, context } = this
    const PartNumber = this.parts.push({})
    // The signal does not cancel this request: an upload whose id never arrived could not be aborted.
    this.uploadId ??= requestS3(context, {
      send: async (client) =>
        requireResult((await client.send(new CreateMultipartUploadCommand({ ...location, Metadata }))).UploadId),
    })
    const ETag = await requestS3(context, createRequest({ ...location, UploadId: await this.uploadId, PartNumber }))
    this.parts[PartNumber - 1] = { PartNumber, ETag }
  }
}
