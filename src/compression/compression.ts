import { MarquetryError } from '../job/error.js'

const WRITABLE = ['none', 'snappy', 'zstd', 'gzip', 'bzip2'] as const
const ALIASES = new Map(
  Object.entries({ uncompressed: 'none', null: 'none', deflate: 'gzip', zlib: 'gzip', gz: 'gzip', bz2: 'bzip2' }),
)
const LEVELS: Record<string, [min: number, max: number]> = { zstd: [1, 22], gzip: [0, 9], bzip2: [1, 9] }

/** A codec to write with. `gzip` stands for deflate in whatever wrapping the format uses. */
export interface Compression {
  codec: (typeof WRITABLE)[number]
  level?: number
}

/** Reads the value of `--compression`, such as `snappy` or `zstd:19`. */
export function parseCompression(text: string): Compression {
  const [name, level] = text.toLowerCase().split(':')
  const codec = WRITABLE.find((known) => known === (ALIASES.get(name) ?? name))
  if (codec === undefined) {
    throw new MarquetryError('usage', `--compression takes ${WRITABLE.join(', ')}, not ${JSON.stringify(name)}`)
  }
  if (level === undefined) return { codec }
  const range = LEVELS[codec]
  if (range === undefined) throw new MarquetryError('usage', `--compression ${codec} takes no level`)
  if (!/^\d+$/.test(level) || Number(level) < range[0] || Number(level) > range[1]) {
    throw new MarquetryError('usage', `--compression ${codec} takes a level from ${range.join(' to ')}`)
  }
  return { codec, level: Number(level) }
}
