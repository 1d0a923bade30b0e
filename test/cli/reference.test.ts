import { expect, test } from 'vitest'
import { COMMANDS } from '../../src/cli/commands.js'
import { formatOptionHelp, formatOptionUsage } from '../../src/cli/help.js'
import { OPTIONS } from '../../src/job/options.js'

const formatOptionTable = (options) =>
  [
    '| Option | In the library | Meaning |',
    '|---|---|---|',
    ...options.map(([key, spec]) => `| \`${formatOptionUsage(key, spec)}\` | \`${key}\` | ${formatOptionHelp(spec)} |`),
  ].join('\n')

test('the option reference says what the option table does', async () => {
  const allOptions = Object.entries(OPTIONS)
  const sections = [...new Set(allOptions.map(([, { group }]) => group))].map(
    (name) => `## ${name}\n\n${formatOptionTable(allOptions.filter(([, { group }]) => group === name))}`,
  )
  for (const [name, load] of Object.entries(COMMANDS)) {
    const commandOptions = Object.entries((await load()).command.options).filter(([key, spec]) => OPTIONS[key] !== spec)
    if (commandOptions.length > 0) sections.push(`## Only for \`${name}\`\n\n${formatOptionTable(commandOptions)}`)
  }
  const intro = `# Options

The command, the library, saved jobs and the service share these. \`marquetry COMMAND --help\` lists those that a
command takes. A size is a number of bytes, or text such as \`128MB\` or \`1GiB\`. In the library and in saved jobs, a
repeatable option is a list, and one that takes \`NAME=VALUE\` is an object.

<!-- Made from the option table by: npx vitest run reference --update -->`
  await expect(`${[intro, ...sections].join('\n\n')}\n`).toMatchFileSnapshot('../../docs/options.md')
})
