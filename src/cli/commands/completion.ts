import { MarquetryError } from '../../job/error.js'
import { getFlagName } from '../../job/options.js'
import { type Command, GENERAL_OPTIONS } from '../command.js'

interface Completions {
  name: string
  summary: string
  flags: { flag: string; help: string; takesValue: boolean; choices?: readonly string[] }[]
}

const SHELLS: Record<string, (commands: Completions[]) => string> = {
  bash: generateBashScript,
  zsh: (commands) => `autoload -U +X bashcompinit && bashcompinit\n${generateBashScript(commands)}`,
  fish: generateFishScript,
}

export const command: Command<object> = {
  operands: 'SHELL',
  summary: 'Print a completion script for bash, zsh or fish',
  options: {},
  examples: [
    'bash > ~/.local/share/bash-completion/completions/marquetry',
    'zsh >> ~/.zshrc',
    'fish > ~/.config/fish/completions/marquetry.fish',
  ],
  async run({ commands: loaders, operands: [shell], writeOutput }) {
    if (!Object.hasOwn(SHELLS, shell))
      throw new MarquetryError('usage', `completion takes one of ${Object.keys(SHELLS).join(', ')}`)
    const commands = Object.entries(loaders).map(async ([name, load]): Promise<Completions> => {
      const { summary, options } = (await load()).command
      const flags = Object.entries({ ...options, ...GENERAL_OPTIONS }).map(([key, spec]) => ({
        flag: getFlagName(key, spec),
        help: spec.help,
        takesValue: spec.kind !== 'flag',
        choices: spec.choices,
      }))
      return { name, summary, flags }
    })
    await writeOutput(SHELLS[shell](await Promise.all(commands)))
  },
}

/** If `words` is empty, `-o default` completes file names. */
function generateBashScript(commands: Completions[]): string {
  const cases = commands.flatMap(({ name, flags }) => [
    ...flags.flatMap(({ flag, choices }) =>
      choices ? `    '${name} --${flag} '*) words='${choices.join(' ')}' ;;` : [],
    ),
    `    '${name} '*' -'*) words='${flags.map(({ flag }) => `--${flag}`).join(' ')}' ;;`,
  ])
  return `_marquetry() {
  local word=\${COMP_WORDS[COMP_CWORD]} words=
  [ "$COMP_CWORD" = 1 ] && words='${commands.map(({ name }) => name).join(' ')}'
  case "\${COMP_WORDS[1]} \${COMP_WORDS[COMP_CWORD-1]} $word" in
${cases.join('\n')}
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _marquetry marquetry
`
}

function generateFishScript(commands: Completions[]): string {
  const quoteWord = (text: string): string => `'${text.replace(/[\\']/g, '\\$&')}'`
  const lines = commands.flatMap(({ name, summary, flags }) => [
    `-f -n __fish_use_subcommand -a ${name} -d ${quoteWord(summary)}`,
    ...flags.map(({ flag, help, takesValue, choices }) => {
      const value = choices ? ` -x -a ${quoteWord(choices.join(' '))}` : takesValue ? ' -r' : ''
      return `-n '__fish_seen_subcommand_from ${name}' -l ${flag}${value} -d ${quoteWord(help)}`
    }),
  ])
  return lines.map((line) => `complete -c marquetry ${line}\n`).join('')
}
