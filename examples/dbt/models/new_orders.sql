{{ config(materialized='view') }}

select * from {{ ref('orders') }} where ordered_on >= '2025-04-01'
