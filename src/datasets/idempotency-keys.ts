import { MarquetryError } from '../job/error.js'
import { LOG_DIRECTORY } from '../storage/commit/record.js'
import { runConcurrently } from '../storage/concurrency.js'
import { readFileBytes, writeFileBytes } from '../storage/file-bytes.js'
import { joinUrl } from '../storage/names.js'
import { redactUrl } from '../storage/schemes.js'
import type { Storage } from '../storage/storage.js'

const KEYS_PER_FILE = 250
const RETAINED_FILE_COUNT = 1000
const READ_CONCURRENCY = 16

/** The digests of an Idempotency-Key and of its body (empty if that is unknown), and the rows that it stored. */
export type Receipt = readonly [key: string, body: string, rows: number]

/** The latest receipts are in the commit record, so that a key and its rows are committed atomically. */
export interface KeyState {
  /** How many files of older receipts have been written. They are numbered from 0. */
  files: number
  recent: readonly Receipt[]
}

/** The idempotency keys that a dataset remembers. */
export class IdempotencyKeys {
  private readonly receipts = new Map<string, Receipt>()
  /** The keys of each file that has been read, by its number. */
  private readonly files = new Map<number, string[]>()
  private nextFile = 0
  private loading: Promise<void> = Promise.resolve()

  constructor(
    private readonly storage: Storage,
    private readonly directory: string,
  ) {}

  /** Returns a function that finds the receipt of a key as of this state. */
  async createLookup({ files, recent }: KeyState): Promise<(key: string) => Receipt | undefined> {
    if (files > this.nextFile) {
      this.loading = this.loading.catch(() => {}).then(() => this.loadFiles(files))
      await this.loading
    }
    return (key) => this.receipts.get(key) ?? recent.find((receipt) => receipt[0] === key)
  }

  /** The state with more receipts. A file holds only what is committed, so writers that race write the same one. */
  async addReceipts(state: KeyState, receipts: readonly Receipt[]): Promise<KeyState> {
    const { files, recent } = state
    if (receipts.length === 0) return state
    if (recent.length < KEYS_PER_FILE) return { files, recent: [...recent, ...receipts] }
    const bytes = Buffer.from(JSON.stringify(recent))
    await writeFileBytes(this.storage, this.getFileUrl(files), bytes, { overwrite: true, durable: true })
    if (files > RETAINED_FILE_COUNT) await this.storage.remove([this.getFileUrl(files - RETAINED_FILE_COUNT - 1)])
    return { files: files + 1, recent: receipts }
  }

  private async loadFiles(files: number): Promise<void> {
    const first = Math.max(0, files - RETAINED_FILE_COUNT)
    for (const [number, keys] of this.files) {
      if (number >= first) continue
      for (const key of keys) this.receipts.delete(key)
      this.files.delete(number)
    }
    const from = Math.max(first, this.nextFile)
    const numbers = Array.from({ length: Math.max(0, files - from) }, (_, i) => from + i)
    await runConcurrently(numbers, READ_CONCURRENCY, async (number) => {
      const url = this.getFileUrl(number)
      const entry = await this.storage.stat(url)
      if (entry === undefined) throw new MarquetryError('io', 'this file of keys is gone', { file: redactUrl(url) })
      const receipts: Receipt[] = JSON.parse((await readFileBytes(this.storage, entry)).toString())
      for (const receipt of receipts) this.receipts.set(receipt[0], receipt)
      this.files.set(
        number,
        receipts.map(([key]) => key),
      )
    })
    this.nextFile = Math.max(this.nextFile, files)
  }

  private getFileUrl(number: number): string {
    return joinUrl(this.directory, `${LOG_DIRECTORY}/keys/${String(number).padStart(12, '0')}`)
  }
}
