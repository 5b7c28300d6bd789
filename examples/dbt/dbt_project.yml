name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

on-run-start: "{{ sqlad.accept('accepted_findings') }}"

vars:
  # What goes wrong with the new orders: none, typos or recoded.
  incident: none

models:
  +materialized: table
