export type StreamCodecName = 'gzip' | 'zstd' | 'bzip2' | 'xz' | 'lz4' | 'snappy'
type FileCompression = StreamCodecName | 'zip'

/** How much of a file `detectCompression` needs; a shorter head is assumed to be the complete file. */
export const COMPRESSION_MAGIC_BYTES = 10

export const SNAPPY_FRAMING_MAGIC = '\xff\x06\x00\x00sNaPpY'
export const SNAPPY_JAVA_MAGIC = '\x82SNAPPY\x00'

/** Each is long enough that no ordinary text begins with it. `?` stands for any byte. */
const MAGICS: [magic: string, compression: FileCompression][] = [
  ['\x1f\x8b', 'gzip'],
  ['\x28\xb5\x2f\xfd', 'zstd'],
  ['BZh?1AY&SY', 'bzip2'],
  ['BZh?\x17\x72\x45\x38\x50\x90', 'bzip2'],
  ['\xfd7zXZ\x00', 'xz'],
  ['\x04\x22\x4d\x18', 'lz4'],
  ['\x02\x21\x4c\x18', 'lz4'],
  [SNAPPY_FRAMING_MAGIC, 'snappy'],
  [SNAPPY_JAVA_MAGIC, 'snappy'],
  ['PK\x03\x04', 'zip'],
  ['PK\x05\x06', 'zip'],
]
/** zstd and lz4 have this frame in common. */
const SKIPPABLE_FRAME = '?\x2a\x4d\x18'
/** Formats that compress their own blocks, and are often named after the codec. */
const CONTAINER_MAGICS = ['PAR1', 'ORC', 'Obj\x01', 'ARROW1']
const TAB = 0x09

const SUFFIXES = new Map<string, FileCompression>([
  ['gz', 'gzip'],
  ['gzip', 'gzip'],
  ['bgz', 'gzip'],
  ['zst', 'zstd'],
  ['zstd', 'zstd'],
  ['bz2', 'bzip2'],
  ['bzip2', 'bzip2'],
  ['xz', 'xz'],
  ['lz4', 'lz4'],
  ['snappy', 'snappy'],
  ['sz', 'snappy'],
  ['zip', 'zip'],
])

/** A file's compression or archive format, by its first bytes, and by its name only where a framing has no magic. */
export function detectCompression(head: Uint8Array, name: string): FileCompression | undefined {
  const named = splitCompressionSuffix(name).compression
  const startsWith = (magic: string): boolean => head.length >= magic.length && matchesPrefix(head, magic)
  for (const [magic, compression] of MAGICS) {
    // A file that ends within the magic that its name implies is truncated, not text.
    if (startsWith(magic) || (compression === named && matchesPrefix(head, magic))) return compression
  }
  if (startsWith(SKIPPABLE_FRAME)) return named === 'lz4' ? 'lz4' : 'zstd'
  // Hadoop's framing begins with the high byte of a size, which is below any character of text.
  if (named === 'lz4' && head[0] < TAB) return named
  if (named === 'snappy' && !CONTAINER_MAGICS.some(startsWith)) return named
  return undefined
}

/** Whether `head` and `magic` agree for the length of the shorter one. */
function matchesPrefix(head: Uint8Array, magic: string): boolean {
  for (let index = 0; index < magic.length && index < head.length; index++) {
    if (head[index] !== magic.charCodeAt(index) && magic[index] !== '?') return false
  }
  return true
}

/** Splits `a.csv.gz` into `a.csv` and gzip, in any letter case. */
export function splitCompressionSuffix(name: string): { baseName: string; compression?: FileCompression } {
  const dot = name.lastIndexOf('.')
  const compression = dot < 0 ? undefined : SUFFIXES.get(name.slice(dot + 1).toLowerCase())
  return compression ? { baseName: name.slice(0, dot), compression } : { baseName: name }
}
