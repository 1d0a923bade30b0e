import { posix } from 'node:path'
import { createStagedFileRemovedError } from '../errors.js'
import { createTemporaryName } from '../owner.js'
import { type PendingRequest, readBodyText, startRequest, withIdleTimeout, writeBody } from '../remote/request.js'
import { type RequestContext, TransientError, withRetries } from '../remote/retry.js'
import type { CreateOptions, PendingFile } from '../storage.js'
import type { HdfsPath } from './addresses.js'
import { DataNodeSelector } from './data-node.js'
import { deletePath, getParentPath, renamePath } from './namespace.js'
import { changesWhenDecoded, checkResponse, getFileStatus, getHeaders } from './webhdfs.js'

const SLICE_BYTES = 2 ** 20
/** More than the sockets and the DataNode can buffer, so that an interrupted upload can resume from the file's end. */
const RETAINED_BYTES = 24 * 2 ** 20

/** Streams to a hidden file and renames it, since a file is visible while it is written and remains if incomplete. */
export class HdfsUpload implements PendingFile {
  /** The latest slices, the first of which starts at `retainedOffset` in the file. */
  private readonly retainedSlices: Uint8Array[] = []
  private retainedOffset = 0
  private size = 0
  private sentBytes = 0
  private pendingRequest?: PendingRequest
  private readonly temporaryPaths: HdfsPath[] = []
  private readonly dataNodes: DataNodeSelector
  private createdDirectories?: HdfsPath[]

  constructor(
    private readonly target: HdfsPath,
    private readonly options: CreateOptions,
    private readonly context: RequestContext,
  ) {
    this.dataNodes = new DataNodeSelector(context)
  }

  async write(bytes: Uint8Array): Promise<void> {
    for (let offset = 0; offset < bytes.length; offset += SLICE_BYTES) {
      const slice = new Uint8Array(bytes.subarray(offset, offset + SLICE_BYTES))
      this.retainedSlices.push(slice)
      this.size += slice.length
      if (this.size - this.sentBytes >= SLICE_BYTES) await this.retryOrAbort(() => this.flush())
      while (this.sentBytes - this.retainedOffset > RETAINED_BYTES)
        this.retainedOffset += (this.retainedSlices.shift() as Uint8Array).length
    }
  }

  async commit(): Promise<void> {
    await this.retryOrAbort(async () => {
      const { request, response } = await this.flush()
      await readBodyText(await checkResponse(await withIdleTimeout(response, request.end())))
      const storedBytes = (await getFileStatus(this.temporaryPath, this.context))?.length
      if (storedBytes !== this.size) throw new TransientError(`HDFS stored ${storedBytes ?? 0} of ${this.size} bytes`)
    })
    try {
      this.context.signal?.throwIfAborted()
      const isRenamed = await renamePath(this.temporaryPath, this.target, this.options.overwrite, {
        file: this.context.file,
      })
      if (!isRenamed) throw createStagedFileRemovedError(this.context.file)
      this.temporaryPaths.pop()
      this.createdDirectories = []
    } finally {
      await this.abort()
    }
  }

  async abort(): Promise<void> {
    this.disconnect()
    for (const path of [...this.temporaryPaths.splice(0), ...(this.createdDirectories?.splice(0) ?? [])]) {
      if (!(await deletePath(path, { file: this.context.file }).catch(() => false))) return
    }
  }

  private get temporaryPath(): HdfsPath {
    return this.temporaryPaths[this.temporaryPaths.length - 1]
  }

  private async retryOrAbort(action: () => Promise<unknown>): Promise<void> {
    try {
      await withRetries(this.context, (isRetry) => {
        if (isRetry) this.disconnect()
        return action()
      })
    } catch (error) {
      await this.abort()
      throw error
    }
  }

  private async flush(): Promise<PendingRequest> {
    this.pendingRequest ??= await this.connect()
    const { request, response } = this.pendingRequest
    let end = this.retainedOffset
    for (const slice of this.retainedSlices) {
      end += slice.length
      if (end <= this.sentBytes) continue
      const unsentBytes = slice.subarray(slice.length - (end - this.sentBytes))
      // The DataNode responds with an error while the body is being sent.
      if (!(await writeBody(this.pendingRequest, unsentBytes))) {
        await checkResponse(await withIdleTimeout(response, request))
        throw new TransientError('the DataNode ended the upload early')
      }
      this.sentBytes = end
    }
    return this.pendingRequest
  }

  /** Starts a new file while every byte is still retained, and otherwise appends to what was stored. */
  private async connect(): Promise<PendingRequest> {
    const isNewFile = this.retainedOffset === 0
    if (isNewFile) this.temporaryPaths.push(await this.createTemporaryPath())
    const file = this.temporaryPath
    this.sentBytes = isNewFile ? 0 : ((await getFileStatus(file, this.context))?.length ?? 0)
    if (this.sentBytes < this.retainedOffset)
      throw new TransientError(
        `the upload was interrupted, and cannot resume: HDFS stored ${this.sentBytes} bytes of at least ${this.retainedOffset}`,
      )
    if (this.sentBytes > this.size)
      throw new Error(`the upload was interrupted, and HDFS stored ${this.sentBytes} bytes of ${this.size}`)
    const [method, op] = isNewFile ? (['PUT', 'CREATE'] as const) : (['POST', 'APPEND'] as const)
    const url = await this.dataNodes.selectNode(file, method, { op })
    if (!(url instanceof URL))
      throw new Error(`the NameNode responded with ${url.destroy().statusCode} instead of a redirect to a DataNode`)
    return startRequest(url, { method, headers: getHeaders(file, url), signal: this.context.signal })
  }

  private disconnect(): void {
    this.pendingRequest?.request.destroy()
    this.pendingRequest = undefined
  }

  /** Above any directory whose name a DataNode might misread. */
  private async createTemporaryPath(): Promise<HdfsPath> {
    let directory = getParentPath(this.target)
    while (changesWhenDecoded(directory.path)) directory = getParentPath(directory)
    if (this.createdDirectories === undefined) {
      const missing: HdfsPath[] = []
      for (
        let ancestor = directory;
        ancestor.path !== '/' && !(await getFileStatus(ancestor, this.context));
        ancestor = getParentPath(ancestor)
      )
        missing.push(ancestor)
      this.createdDirectories = missing
    }
    return { ...directory, path: posix.join(directory.path, createTemporaryName()) }
  }
}
