import { deserializeFields, serializeField } from '../../columnar/schema-json.js'
import type { Field } from '../../columnar/types.js'
import { isHiddenName } from '../../storage/names.js'

const NULL_VALUE = '__HIVE_DEFAULT_PARTITION__'
/** What Hive escapes, and what Windows forbids in a name. */
const RESERVED = /[^ -~\u0080-\uffff]|["#%'*/:=?\\{}[\]^<>|]|[ .]$/g
/** Values that some engine would read as null if they were not escaped. */
const NULL_LOOKALIKE = /^(?:null|__HIVE_DEFAULT_PARTITION__)$/i

/** The key, in a binary data file's metadata or a directory's, of the partition columns' types. */
export const PARTITIONS_KEY = 'marquetry.partitions'

export type PartitionValues = Map<string, string | null>

/** `name=value`, Hive's name for a partition directory. */
export function formatPartitionName(column: string, value: string | null): string {
  const formatName = (reserved: RegExp): string => {
    const text = value
      ?.replace(reserved, percentEncode)
      .replace(NULL_LOOKALIKE, (word) => percentEncode(word[0]) + word.slice(1))
    return `${column.replace(reserved, percentEncode)}=${text ?? NULL_VALUE}`
  }
  const name = formatName(RESERVED)
  return isHiddenName(name) ? formatName(new RegExp(`${RESERVED.source}|[.$]`, 'g')) : name
}

/** The columns that the directories on a file's path give it, outermost first. */
export function parsePartitionValues(path: string): PartitionValues {
  const values: PartitionValues = new Map()
  for (const directory of path.split('/').slice(0, -1)) {
    const equals = directory.indexOf('=')
    const text = directory.slice(equals + 1)
    if (equals > 0)
      values.set(percentDecode(directory.slice(0, equals)), text === NULL_VALUE ? null : percentDecode(text))
  }
  return values
}

export function serializePartitionFields(fields: readonly Field[]): string {
  return JSON.stringify({ version: 1, fields: fields.map(serializeField) })
}

/** Empty for an invalid entry, since the directory names still contain every value. */
export function deserializePartitionFields(stored: unknown): Field[] {
  try {
    const { version, fields } = JSON.parse(stored as string)
    return version === 1 ? deserializeFields(fields) : []
  } catch {
    return []
  }
}

function percentEncode(character: string): string {
  return `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`
}

/** Other writers escape UTF-8 too. A `%` that begins no escape stands for itself. */
function percentDecode(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => {
    try {
      return decodeURIComponent(run)
    } catch {
      return run
    }
  })
}
