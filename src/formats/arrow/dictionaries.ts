import type { DictionaryType } from '@uwdata/flechette'
import { ColumnBuilder } from '../../columnar/builder.js'
import type { Column } from '../../columnar/column.js'
import { type DataType, isSameType } from '../../columnar/types.js'
import { createFieldNodes } from './body.js'
import { decodeColumn, type GetDictionary } from './decode.js'
import { createCorruptArrowError } from './errors.js'
import type { DictionaryBlock, MessageIndex, MessageSource } from './messages.js'

/** Reads each dictionary when a column first needs it, and keeps it until the stream replaces it. */
export class DictionaryStore {
  /** For each id, its versions in order: a complete dictionary, and the deltas that extend it. */
  private readonly versions = new Map<number, DictionaryBlock[][]>()
  private readonly loaded = new Map<number, { blocks: DictionaryBlock[]; column: Column }>()

  constructor(
    private readonly messages: MessageSource,
    private readonly contents: MessageIndex,
  ) {
    for (const block of contents.dictionaries) {
      const versions = this.versions.get(block.id) ?? []
      if (block.isDelta && versions.length > 0) versions[versions.length - 1].push(block)
      else versions.push([block])
      this.versions.set(block.id, versions)
    }
  }

  /** The dictionaries of the message at this offset. Deltas only append, so even later ones can be applied at once. */
  createResolver(offset: number): GetDictionary {
    return async (type, valueType) => {
      const { isStream } = this.contents
      // A column of nulls may come before its dictionary does.
      const blocks = this.versions.get(type.id)?.findLast(([first]) => !isStream || first.offset < offset) ?? []
      const loaded = this.loaded.get(type.id)
      if (loaded?.blocks === blocks && isSameType(loaded.column.type, valueType)) return loaded.column
      const column = await this.load(blocks, type, valueType)
      this.loaded.set(type.id, { blocks, column })
      return column
    }
  }

  private async load(blocks: DictionaryBlock[], type: DictionaryType, valueType: DataType): Promise<Column> {
    const builder = new ColumnBuilder(valueType)
    for (const { offset } of blocks) {
      const message = await this.messages.readMessage(offset)
      if (message?.kind !== 'dictionary')
        throw createCorruptArrowError(`expected a dictionary batch at offset ${offset}`)
      const [node] = createFieldNodes(this.messages, message, [{ type: type.dictionary }], this.contents.schema.version)
      const column = await decodeColumn(node, valueType, { start: 0, end: node.length }, this.createResolver(offset))
      if (blocks.length === 1) return column
      builder.appendRange(column, 0, column.length)
    }
    return builder.finish()
  }
}
