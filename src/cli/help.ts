import { getFlagName, type OptionSpec } from '../job/options.js'
import { type Command, GENERAL_OPTIONS } from './command.js'
import { COMMANDS } from './commands.js'

export async function formatOverview(): Promise<string> {
  const rows = await Promise.all(
    Object.entries(COMMANDS).map(async ([name, load]): Promise<[string, string]> => {
      const { command } = await load()
      return [`${name} ${command.operands}`, command.summary]
    }),
  )
  return [
    'Converts and queries data files. Every value is kept, refused or reported.',
    'Usage: marquetry COMMAND [OPTIONS]',
    `Commands:\n${alignColumns(rows)}`,
    'An input is a file, a directory, a glob, a URL, or - for standard input.\nmarquetry COMMAND --help lists the options, with examples.\n',
  ].join('\n\n')
}

export function formatCommandHelp(name: string, command: Command): string {
  const options = Object.entries({ ...command.options, ...GENERAL_OPTIONS })
  const groups = [...new Set(options.map(([, spec]) => spec.group))].map((group) => {
    const rows = options
      .filter(([, spec]) => spec.group === group)
      .map(([key, spec]): [string, string] => [formatOptionUsage(key, spec), formatOptionHelp(spec)])
    return `${group}:\n${alignColumns(rows)}`
  })
  const examples = `Examples:\n${command.examples.map((example) => `  marquetry ${name} ${example}`).join('\n')}`
  return `${[`${command.summary}.`, `Usage: marquetry ${name} ${command.operands} [OPTIONS]`, examples, ...groups].join('\n\n')}\n`
}

export function formatOptionUsage(key: string, spec: OptionSpec): string {
  return `--${getFlagName(key, spec)}${spec.value ? ` ${spec.value}` : ''}`
}

export function formatOptionHelp({ help, choices, kind }: OptionSpec): string {
  return `${help}${choices ? `: ${choices.join(', ')}` : ''}${kind === 'list' || kind === 'pairs' ? ' (repeatable)' : ''}`
}

function alignColumns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length))
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n')
}
