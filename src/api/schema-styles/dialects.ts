import type { OptionSpec } from '../../job/options.js'

export const SQL_DIALECTS = ['spark', 'hive', 'athena'] as const
export type SqlDialect = (typeof SQL_DIALECTS)[number]

export const DIALECT_OPTION: OptionSpec = {
  kind: 'text',
  group: 'Output',
  value: 'ENGINE',
  choices: SQL_DIALECTS,
  help: 'The engine that is to run the statement of --as ddl',
}
