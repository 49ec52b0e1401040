# What each tree-sitter grammar calls things. `Grammar` in languages.py says what the fields mean.
python:
  tags: py python3
  style: snake
  scopes: >-
    function_definition lambda list_comprehension set_comprehension dictionary_comprehension generator_expression
  classes: class_definition
  sees_fields: false
  local: >-
    assignment.left for_statement.left for_in_clause.left pattern_list tuple_pattern list_pattern as_pattern_target
    as_pattern_target>tuple list_splat_pattern dictionary_splat_pattern splat_pattern case_pattern>dotted_name
    keyword_pattern>dotted_name case_pattern>as_pattern parameters lambda_parameters typed_parameter
    default_parameter.name typed_default_parameter.name
  hoisted: named_expression.name
  outermost: global_statement
  defined: function_definition.name class_definition.name
  imported: import_statement.name>dotted_name import_from_statement.name>dotted_name aliased_import.alias
  member: keyword_pattern aliased_import.name>dotted_name import_from_statement.module_name>dotted_name
  keyword: keyword_argument.name
  verbatim:
    decorator: '[\x22\x27].*'
    interpolation: '^\{(.*)=\s*(?:[!:].*)?\}$'
    function_definition: '^(?:async )?def test\w*\(([^)]*)'
  reflection: '\b(?:locals|globals|vars|eval|exec)\(|(?m:^)(?![ \t]*(?:async )?def ).*[(,]\s*\*\*(?!kw)|\bkwargs\s*=|__all__'
  reserved: self cls
javascript: &javascript
  tags: js jsx node nodejs mjs
  scopes: >-
    function_declaration function_expression generator_function_declaration generator_function arrow_function
    method_definition
  local: >-
    variable_declarator.name formal_parameters assignment_pattern.left rest_pattern array_pattern pair_pattern.value
    for_in_statement.left arrow_function.parameter catch_clause.parameter object_pattern
    object_assignment_pattern.left required_parameter.pattern optional_parameter.pattern
  names: identifier shorthand_property_identifier shorthand_property_identifier_pattern
  defined: function_declaration.name generator_function_declaration.name
  fixed: class_declaration.name enum_declaration.name
  imported: import_clause import_specifier.name import_specifier.alias namespace_import
  shorthand: {object: "{old}: {new}", object_pattern: "{old}: {new}", object_assignment_pattern.left: "{old}: {new}"}
  verbatim:
    export_specifier: '.*'
    export_statement: '^export (?:const|let|var) (\w+)'
    required_parameter: &property '^(?:(?:public|private|protected|readonly) )+(\w+)'
    optional_parameter: *property
    jsx_opening_element: &tag '^<(\w+)'
    jsx_self_closing_element: *tag
  reflection: '\beval\('
  reserved: arguments undefined window document console process module exports event location
typescript:
  <<: *javascript
  tags: ts
  loader: tree_sitter_typescript.language_typescript
tsx:
  <<: *javascript
  tags: ""
  loader: tree_sitter_typescript.language_tsx
java:
  scopes: method_declaration constructor_declaration compact_constructor_declaration lambda_expression
  classes: class_body enum_body interface_body record_declaration
  local: >-
    variable_declarator.name formal_parameter.name catch_formal_parameter.name enhanced_for_statement.name
    resource.name lambda_expression.parameters inferred_parameters instanceof_expression.name type_pattern
  defined: method_declaration.name
  member: method_invocation.name element_value_pair.key scoped_identifier.scope labeled_statement break_statement continue_statement
cpp: &cpp
  tags: c++ cc cxx hpp
  scopes: >-
    function_definition lambda_expression declaration.declarator>function_declarator.parameters
    field_declaration.declarator>function_declarator.parameters
  classes: field_declaration_list namespace_definition
  local: >-
    declaration.declarator init_declarator.declarator pointer_declarator.declarator array_declarator.declarator
    reference_declarator parameter_declaration.declarator optional_parameter_declaration.declarator
    for_range_loop.declarator structured_binding_declarator lambda_capture_initializer.left
    compound_statement>declaration.declarator>function_declarator.declarator
  fixed: field_declaration.declarator enumerator.name
  defined: function_declarator.declarator
  member: field_expression.field field_initializer field_designator
  names: identifier field_identifier
  # `vector<int> row(width);` is read as the declaration of a function.
  templates:
    compound_statement>declaration.declarator>function_declarator.parameters>parameter_list>parameter_declaration.type: '^(\w+)$'
  verbatim: {preproc_arg: '.*'}
  reserved: min max count size distance
c:
  <<: *cpp
  tags: h
  style: snake
csharp:
  tags: cs c#
  loader: tree_sitter_c_sharp.language
  scopes: >-
    method_declaration constructor_declaration local_function_statement lambda_expression accessor_declaration
    operator_declaration
  classes: class_declaration struct_declaration record_declaration interface_declaration
  names: identifier implicit_parameter
  local: >-
    variable_declarator.name parameter.name parameter_list.name foreach_statement.left lambda_expression.parameters
    declaration_expression.name declaration_pattern.name catch_declaration.name tuple_pattern.name
    parenthesized_variable_designation.name from_clause.name
  defined: method_declaration.name local_function_statement.name
  fixed: property_declaration.name
  member: initializer_expression>assignment_expression.left tuple_element.name
  keyword: argument.name
  verbatim: {anonymous_object_creation_expression: '[{,]\s*(\w+)\s*(?=[,}=])'}
go:
  tags: golang
  scopes: function_declaration method_declaration func_literal method_elem function_type
  local: >-
    var_spec.name const_spec.name parameter_declaration.name variadic_parameter_declaration.name
    short_var_declaration.left>expression_list range_clause.left>expression_list
    receive_statement.left>expression_list type_switch_statement.alias>expression_list
  defined: function_declaration.name
  member: keyed_element.key>literal_element
  templates: {composite_literal: '(?:^map\[[^{]*\{|\G(?!^)[^,]*,)\s*(\w+)(?=\s*:)'}
  reserved: len cap min max new copy
rust:
  tags: rs
  style: snake
  scopes: function_item closure_expression
  classes: declaration_list
  names: identifier shorthand_field_identifier
  local: >-
    let_declaration.pattern let_condition.pattern parameter.pattern for_expression.pattern closure_parameters
    tuple_pattern tuple_struct_pattern slice_pattern mut_pattern ref_pattern reference_pattern match_pattern
    captured_pattern field_pattern.pattern field_pattern.name const_item.name static_item.name
  defined: function_item.name
  imported: use_declaration.argument>scoped_identifier.name use_list use_as_clause.alias
  member: scoped_identifier.path macro_invocation.macro
  shorthand: {shorthand_field_initializer: "{old}: {new}", field_pattern.name: "{old}: {new}"}
  templates: {token_tree>string_literal: '(?<!\{)(?:\{\{)*\{(\w+)[:}]|(\w+)\$'}
  # A macro's arguments are not parsed, so a field's name there looks like a variable's.
  verbatim: {macro_invocation: '\b[A-Z]\w* \{([^{}"]*)\}', match_pattern: '\b[A-Z]\w*', tuple_pattern: '\b[A-Z]\w*'}
  reserved: None
ruby:
  tags: rb
  style: snake
  guessed: false
  scopes: method singleton_method class module block do_block lambda
  local: >-
    assignment.left operator_assignment.left left_assignment_list rest_assignment method_parameters block_parameters
    lambda_parameters destructured_parameter optional_parameter.name splat_parameter.name hash_splat_parameter.name
    keyword_parameter.name block_parameter.name for.pattern exception_variable
  names: identifier hash_key_symbol
  defined: method.name
  member: call.method pair.key
  keyword: argument_list>pair.key
  verbatim: {pair: '^(\w+):$'}
  reflection: '\bbinding\b|\beval\b'
php:
  loader: tree_sitter_php.language_php_only
  scopes: function_definition method_declaration
  classes: class_declaration trait_declaration
  sees_fields: false
  names: variable_name>name argument.name function_definition.name method_declaration.name
  local: variable_name
  defined: function_definition.name method_declaration.name
  member: scoped_property_access_expression.name>variable_name
  keyword: argument.name
  verbatim: {property_promotion_parameter: '\$(\w+)', variable_name: '^\$(_[A-Z]+|GLOBALS|argv|argc)$'}
  reflection: '\b(?:compact|extract)\(|\$\$|\$GLOBALS'
  reserved: this
bash:
  tags: sh shell zsh
  style: snake
  guessed: false
  names: variable_name
  local: variable_assignment.name for_statement.variable declaration_command variable_assignment.name>subscript.name
  templates:
    subscript.index: &bare '(?<![\w$])([A-Za-z_]\w*)'
    c_style_for_statement.condition: *bare
    c_style_for_statement.update: *bare
  declarations: {command: '(?:^(?:IFS=\S* )?read|\G(?!^))(?:\s+-\w*[pdnt]\s*(?:"[^"]*"|\S+)|\s+-\w+)*\s+(\w+)'}
  verbatim:
    declaration_command: '^export\b.*'
    command>variable_assignment: '^\w+'
    command: '^(?:let|getopts|trap|eval|mapfile|readarray|printf -v)\b.*'
    variable_name: '^(?:PATH|IFS|HOME|LANG|LC_\w+|PS\d|OPT[A-Z]+|RANDOM|SECONDS|TZ)$'
kotlin:
  tags: kt kts
  scopes: function_declaration lambda_literal anonymous_function secondary_constructor anonymous_initializer
  classes: class_declaration object_declaration object_literal
  local: variable_declaration parameter catch_block class_parameter
  defined: function_declaration.name
  keyword: value_argument
  templates: {string_literal: '(?<!\\)\$(\w+)'}
  reserved: it
swift:
  scopes: function_declaration init_declaration lambda_literal computed_property
  classes: class_declaration protocol_declaration
  names: simple_identifier
  local: >-
    pattern.bound_identifier pattern>pattern parameter.name lambda_parameter.name if_statement.bound_identifier
    guard_statement.bound_identifier while_statement.bound_identifier
  defined: function_declaration.name
  member: parameter.external_name value_argument_label tuple_expression.name
  shorthand: {parameter.name: "{old} {new}"}
  reserved: self min max
