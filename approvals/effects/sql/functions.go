package sql

// beforeParenthesis are the keywords and types that a parenthesis may follow.
var beforeParenthesis = setOf(`
	select from where having on using join lateral as in exists any all some not and or xor between like ilike regexp rlike
	when then else case by over filter group distinct union intersect except limit offset values value row array sets rollup cube
	zone to for is div interval against index key partition conflict set returning both leading trailing columns first next
	varchar varying character nchar nvarchar numeric decimal float timestamptz bit binary bernoulli system repeatable`)

// harmlessFunctions are built in, and neither change anything nor wait, read files or run SQL.
var harmlessFunctions = setOf(
	// Aggregates and windows.
	`count sum avg min max total every bool_and bool_or bit_and bit_or bit_xor stddev stddev_pop stddev_samp std variance var_pop
	var_samp corr covar_pop covar_samp regr_slope regr_intercept regr_r2 median mode percentile_cont percentile_disc array_agg
	string_agg group_concat listagg any_value grouping approx_count_distinct count_if countif row_number rank dense_rank
	percent_rank cume_dist ntile lag lead first_value last_value nth_value ` +
		// Conditions and casts.
		`coalesce nullif ifnull isnull nvl if iif greatest least cast try_cast convert typeof pg_typeof num_nulls num_nonnulls ` +
		// Numbers.
		`abs ceil ceiling floor round trunc truncate sign mod pow power sqrt cbrt exp ln log log2 log10 pi sin cos tan asin acos
		atan atan2 degrees radians random rand width_bucket gcd lcm conv bin to_number to_hex ` +
		// Text.
		`length len char_length character_length octet_length bit_length lower upper lcase ucase initcap concat concat_ws substr
		substring substring_index mid left right trim ltrim rtrim btrim lpad rpad replace translate overlay reverse repeat space
		position strpos instr locate split_part starts_with format printf quote quote_ident quote_literal quote_nullable ascii chr
		char unicode hex unhex encode decode convert_from convert_to to_base64 from_base64 md5 sha1 sha2 sha256 sha512 crc32 field
		find_in_set strcmp glob match soundex similarity levenshtein unaccent regexp_replace regexp_match regexp_matches
		regexp_like regexp_substr regexp_instr regexp_count regexp_split_to_array regexp_split_to_table string_to_array
		string_to_table to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery ts_rank ts_rank_cd
		ts_headline bm25 snippet highlight uuid gen_random_uuid bin_to_uuid uuid_to_bin inet_aton inet_ntoa host masklen ` +
		// Dates.
		`now age date time datetime timestamp julianday unixepoch strftime timediff extract date_part date_trunc date_bin date_add
		date_sub date_diff datediff dateadd datepart adddate subdate addtime subtime date_format time_format str_to_date to_char
		to_date to_timestamp to_days from_days make_date make_time make_timestamp make_timestamptz make_interval makedate
		justify_days justify_hours justify_interval timezone convert_tz clock_timestamp statement_timestamp transaction_timestamp
		current_date current_time current_timestamp localtime localtimestamp curdate curtime sysdate getdate utc_date
		utc_timestamp unix_timestamp from_unixtime timestampdiff timestampadd time_to_sec sec_to_time year quarter month
		monthname week weekday weekofyear yearweek day dayname dayofweek dayofmonth dayofyear last_day hour minute second
		time_bucket isfinite overlaps daterange tsrange tstzrange int4range int8range numrange isempty ` +
		// JSON and arrays.
		`json jsonb to_json to_jsonb row_to_json array_to_json json_agg jsonb_agg json_object_agg jsonb_object_agg json_arrayagg
		json_objectagg json_group_array json_group_object json_build_object jsonb_build_object json_build_array jsonb_build_array
		json_object json_array json_extract json_extract_path jsonb_extract_path json_extract_path_text jsonb_extract_path_text
		json_each jsonb_each json_each_text jsonb_each_text json_tree json_table json_array_elements jsonb_array_elements
		json_array_elements_text jsonb_array_elements_text json_array_length jsonb_array_length json_object_keys
		jsonb_object_keys json_keys json_length json_typeof jsonb_typeof json_type json_valid json_value json_query json_exists
		json_contains json_contains_path json_search json_quote json_unquote json_pretty jsonb_pretty json_set jsonb_set
		json_remove jsonb_strip_nulls jsonb_path_query jsonb_path_query_array jsonb_path_query_first jsonb_path_exists
		json_to_record jsonb_to_record json_to_recordset jsonb_to_recordset unnest generate_series generate_subscripts
		cardinality array_length array_lower array_upper array_position array_append array_cat array_remove array_to_string ` +
		// The server about itself.
		`version sqlite_version database schema user current_user session_user current_database current_schema current_schemas
		current_setting connection_id found_rows row_count changes total_changes last_insert_rowid currval lastval
		inet_server_addr inet_server_port inet_client_addr format_type format_bytes obj_description col_description
		shobj_description to_regclass mxid_age has_table_privilege has_column_privilege has_schema_privilege
		has_database_privilege pg_has_role pg_size_pretty pg_size_bytes pg_column_size pg_database_size pg_tablespace_size
		pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_backend_pid pg_blocking_pids
		pg_postmaster_start_time pg_conf_load_time pg_is_in_recovery pg_is_wal_replay_paused pg_current_wal_lsn
		pg_current_wal_flush_lsn pg_current_wal_insert_lsn pg_last_wal_receive_lsn pg_last_wal_replay_lsn
		pg_last_xact_replay_timestamp pg_wal_lsn_diff pg_walfile_name pg_ls_waldir pg_get_indexdef pg_get_viewdef
		pg_get_constraintdef pg_get_functiondef pg_get_function_arguments pg_get_function_result pg_get_triggerdef pg_get_expr
		pg_get_partkeydef pg_get_userbyid pg_get_serial_sequence pg_partition_tree pg_encoding_to_char pg_table_is_visible
		pragma_table_info pragma_table_xinfo pragma_table_list pragma_index_list pragma_index_info pragma_foreign_key_list
		pragma_page_count pragma_page_size`)

// actingFunctions are the functions known to do more than read, so that a card can say what.
var actingFunctions = byWord(map[Effect]string{
	Change: `nextval setval setseed set_config pg_terminate_backend pg_cancel_backend pg_reload_conf pg_rotate_logfile pg_promote
		pg_switch_wal pg_notify pg_advisory_lock pg_advisory_xact_lock pg_try_advisory_lock pg_advisory_unlock get_lock
		release_lock txid_current pg_create_physical_replication_slot pg_create_logical_replication_slot pg_wal_replay_pause
		pg_wal_replay_resume lo_create lo_creat lo_export lo_put writefile brin_summarize_new_values gin_clean_pending_list`,
	Destroy: `lo_unlink pg_drop_replication_slot pg_stat_reset pg_stat_reset_shared pg_stat_statements_reset`,
	Secret:  `pg_read_file pg_read_binary_file lo_import load_file readfile fsdir`,
	Unknown: `ts_stat load_extension`,
})

func byWord(lists map[Effect]string) map[string]Effect {
	effects := map[string]Effect{}
	for effect, words := range lists {
		for w := range setOf(words) {
			effects[w] = effect
		}
	}
	return effects
}
