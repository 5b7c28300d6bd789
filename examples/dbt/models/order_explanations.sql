{{ config(materialized='view') }}

-- depends_on: {{ ref('order_history') }}
{{ sqlad.explanations(ref('new_orders'), stored_model='orders') }}
