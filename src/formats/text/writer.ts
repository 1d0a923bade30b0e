import { PLAIN_TEXT_STYLE } from '../../columnar/formatting/style.js'
import { RowCheck } from '../../kernels/assembly/formatting/layout.js'
import type { Writer } from '../writer.js'
import { createLineAssembler, LineEncoder } from './line-encoder.js'

const LINE_BREAK_REASON = 'the value has a line break, which text output cannot hold; use --to csv or --to ndjson'

export const writer: Writer<null> = {
  createEncoder: async ({ schema: { fields } }) =>
    new LineEncoder({
      fields: fields.map((_, index) => ({ style: PLAIN_TEXT_STYLE, prefix: index === 0 ? '' : '\t' })),
      suffix: '\n',
      check: RowCheck.LineBreak,
      describeRejection: (index) => [LINE_BREAK_REASON, fields[index].name],
    }),
  createAssembler: async () => createLineAssembler(),
}
