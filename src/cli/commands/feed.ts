import { FEED_TABLE, type FeedOptions, feed } from '../../api/feed.js'
import type { Command } from '../command.js'

export const command: Command<FeedOptions> = {
  operands: 'INPUT...',
  summary: 'Send a feed, or the rows of a table, to Vespa',
  options: FEED_TABLE,
  examples: [
    'feed.jsonl --endpoint http://localhost:8080',
    "items.parquet --endpoint https://vespa.example.com --cert cert.pem --key key.pem --id 'id:shop:item::{sku}'",
  ],
  hasNetworkEventLoop: true,
  async run({ operands, options, signal, onProgress, printReport }) {
    printReport(await feed(operands, { ...options, signal, onProgress }))
  },
}
