{{ sqlad.anomalies(ref('orders')) }}
