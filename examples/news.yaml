# yaml-language-server: $schema=../job.schema.json
description: One Vespa feed for each subfolder of Parquet articles
inputs: news
output: feeds/{folder}.json
options:
  to: vespa
  id: id:pitem:pitem::{reference_id}
  select: reference_id, title, url, article_body as body, try(epoch(nullif(date, "None"))) as date
