import { type FieldFormat, JSON_STYLE } from '../../columnar/formatting/style.js'
import { createLineAssembler, LineEncoder } from '../text/line-encoder.js'
import type { Assembler, Writer } from '../writer.js'

/** What follows each row of an array but the last. */
const ROW_SEPARATOR = ',\n'

export const writer: Writer<null> = {
  async createEncoder({ format, schema: { fields } }) {
    const members = fields.map(({ name }, index) => ({
      style: JSON_STYLE,
      prefix: `${index === 0 ? '{' : ','}${JSON.stringify(name)}:`,
    }))
    return createObjectEncoder(members, format === 'json')
  },
  createAssembler: async ({ format }) => createObjectAssembler(format === 'json'),
}

/** Writes each row as an object, which the prefix of its first member opens. */
export function createObjectEncoder(members: FieldFormat[], isArray: boolean): LineEncoder {
  return new LineEncoder({
    fields: members,
    suffix: `${members.length === 0 ? '{}' : '}'}${isArray ? ROW_SEPARATOR : '\n'}`,
    // An encoder cannot know whether its chunk is the last.
    separatorLength: isArray ? ROW_SEPARATOR.length : 0,
  })
}

export function createObjectAssembler(isArray: boolean): Assembler<null> {
  if (!isArray) return createLineAssembler()
  let chunkCount = 0
  return {
    createHeader: () => Buffer.from('['),
    appendChunk: () => Buffer.from(chunkCount++ === 0 ? '\n' : ROW_SEPARATOR),
    createFooter: () => Buffer.from(chunkCount === 0 ? ']\n' : '\n]\n'),
  }
}
