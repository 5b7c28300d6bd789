def test_a_gap_is_not_filled_from_an_excluded_column(rows):
    rows("UPDATE orders SET country = NULL WHERE id % 5 = 0; CALL sqlad_train('orders')")
    query = "SELECT count(country) FROM sqlad_repaired('orders', model := 'orders', fill_gaps := true, exclude := {})"
    assert rows(query.format(["city"])) == [(3000,)]
    assert rows(query.format(["region", "city"])) == rows(query.format(["country"])) == [(2400,)]
