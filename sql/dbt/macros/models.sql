{# The body of a model with each flagged row of `relation` once. #}
{% macro anomalies(relation, stored_model=none, exclude=none, roles=none, seed=none) %}
    {{ sqlad._audit("sqlad_anomalies", relation, stored_model, exclude, roles, seed) }}
{% endmacro %}


{# The body of a model with a row for each wrong cell of `relation`. #}
{% macro explanations(relation, stored_model=none, exclude=none, roles=none, seed=none) %}
    {{ sqlad._audit("sqlad_explanations", relation, stored_model, exclude, roles, seed) }}
{% endmacro %}


{% macro _audit(function, relation, stored_model, exclude, roles, seed) %}
    {{ sqlad._call(function, relation, sqlad._name_of(relation), options={
        "model": stored_model, "exclude": exclude, "roles": roles, "seed": seed,
    }) }}
{% endmacro %}
