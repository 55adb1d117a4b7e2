"""How each of Daft's public names stands here: the same, different or refused.

docs/daft.md is generated from this, and python/tests/test_compatibility.py holds it to the truth.
In a list of names, a word with a colon says whose the next ones are, and `both:` is Expression's
and functions'.
"""

import opcode
import sys
from typing import NamedTuple


class Row(NamedTuple):
    """Some names, why they are not as in Daft, and what to do instead."""

    names: str
    why: str
    instead: str = ""


SAME = """
tailrace: AudioFile Catalog DataFrame DataType Expression File Hdf5File IOConfig Identifier
    ImageFile ImageFormat ImageMode ImageProperty MediaType ResourceRequest Schema Series
    Session Table TimeUnit UnionMode VideoFile Window attach attach_catalog attach_function
    attach_provider attach_table attach_view cls col concat context create_namespace
    create_namespace_if_not_exists create_table create_table_if_not_exists create_temp_table
    create_temp_view current_catalog current_model current_namespace current_provider
    current_session detach_catalog detach_function detach_provider detach_table drop_namespace
    drop_table element execution_config_ctx from_arrow from_files from_glob_path from_pandas
    from_pydict from_pylist from_ray_dataset func functions get_catalog get_context
    get_or_create_runner get_or_infer_runner_type get_provider get_table has_catalog
    has_namespace has_provider has_table interval io list_catalogs list_tables lit method
    metrics open_file planning_config_ctx range read_blob read_huggingface read_mcap read_table
    read_text read_warc read_webdataset refresh_logger register_viz_hook runners session
    set_catalog set_execution_config set_namespace set_planning_config set_provider
    set_runner_native set_session udaf udf write_table
DataFrame: agg agg_concat agg_list agg_set any_value collect column_names columns concat count
    count_distinct count_rows describe distinct drop_duplicates drop_nan drop_null except_all
    except_distinct exclude explain explode filter groupby intersect intersect_all into_batches
    into_partitions iter_partitions iter_rows join join_asof limit max mean melt metrics min
    num_partitions offset pipe pivot product repartition schema select show skew
    skipped_corrupt_files sort stddev sum summarize to_arrow to_arrow_iter to_pandas to_pydict
    to_pylist to_ray_dataset to_torch_dataloader to_torch_iter_dataset to_torch_map_dataset
    transform union union_all union_all_by_name union_by_name unique unpivot var where
    with_column with_column_renamed with_columns with_columns_renamed write_sink
GroupedDataFrame: agg any_value count count_distinct list_agg list_agg_distinct map_groups max
    mean min product skew stddev string_agg sum var
Expression: alias apply as_binary as_bool as_date as_decimal128 as_duration as_embedding
    as_extension as_file as_fixed_size_binary as_fixed_size_list as_float16 as_float32
    as_float64 as_image as_int16 as_int32 as_int64 as_int8 as_interval as_list as_map as_null
    as_py as_python as_sparse_tensor as_string as_struct as_tensor as_time as_timestamp
    as_uint16 as_uint32 as_uint64 as_uint8 as_union as_uuid ascii column_name is_column
    is_literal name to_arrow_expr
functions: add_months ascii_func audio_file bin chr_func columns_avg columns_max columns_mean
    columns_min columns_sum concat_ws conv convert_timezone current_date current_timestamp
    current_timezone date_add date_diff date_format date_from_unix_date date_sub dateadd
    datediff datepart dayofmonth dayofyear dense_rank e extract_day_uuid7 extract_hour_uuid7
    extract_minute_uuid7 extract_month_uuid7 factorial file format from_unixtime
    from_utc_timestamp great_circle_distance guess_mime_type hdf5_file hypot image_file
    json_array_length json_object_keys json_tuple last_day make_date make_timestamp
    make_timestamp_ltz monotonically_increasing_id months_between next_day pi pmod rank
    row_number run_process seq space timestamp_micros timestamp_millis timestamp_seconds to_list
    to_struct to_utc_timestamp trunc try_divide uuid video_file weekofyear when
both: any_value approx_count_distinct approx_percentiles arccos arccosh arcsin arcsinh arctan
    arctan2 arctanh between bitwise_and bitwise_or bitwise_xor bool_and bool_or capitalize cbrt
    ceil chunk clip coalesce compress concat contains convert_time_zone cos cosh cosine_distance
    cosine_similarity cot count count_distinct count_matches crop csc
    damerau_levenshtein_distance date date_trunc day day_of_month day_of_week day_of_year decode
    decompress degrees deserialize dot_product download encode endswith eq_null_safe
    euclidean_distance exp explode expm1 file_exists file_path file_size fill_nan fill_null find
    first_value floor get hamming_distance hamming_distance_str hash hdf5_attrs hdf5_keys
    hdf5_metadata hour ilike image_attribute image_channel image_height image_mode
    image_to_tensor image_width is_inf is_nan is_null jaccard_similarity jaro_similarity
    jaro_winkler_similarity jq lag last_value lead left length length_bytes levenshtein_distance
    like list_agg list_agg_distinct list_append list_bool_and list_bool_or list_contains
    list_count list_distinct list_filter list_flatten list_join list_map list_max list_mean
    list_min list_sort ln log log10 log1p log2 lower lpad lstrip map_get map_keys max median
    microsecond millisecond min minhash minute month nanosecond normalize not_nan not_null over
    parse_url partition_days partition_hours partition_iceberg_bucket partition_iceberg_truncate
    partition_months partition_years pearson_correlation percentile pow power quarter radians
    regexp regexp_count regexp_extract regexp_extract_all regexp_replace regexp_split repeat
    replace replace_time_zone reverse right round rpad rstrip sec second serialize shift_right
    sign simhash sin sinh skew slice soundex split split_part sqrt startswith stddev strftime
    string_agg strip substr substring_index tan tanh time to_camel_case to_date to_datetime
    to_kebab_case to_snake_case to_title_case to_unix_epoch to_upper_camel_case
    to_upper_kebab_case to_upper_snake_case tokenize_decode tokenize_encode total_days
    total_hours total_microseconds total_milliseconds total_minutes total_nanoseconds
    total_seconds translate try_cast try_compress try_decode try_decompress try_deserialize
    try_encode unnest upload upper value_counts var week_of_year year
"""

DIFFERENT = [
    Row(
        "set_runner_ray",
        "The driver must be on one of the cluster's nodes, so Ray's client mode is refused. The"
        " runner can be changed at any time, and idle nodes are let go unless you say otherwise.",
        "From elsewhere, use `ray job submit`. See [Ray](ray.md).",
    ),
    Row(
        "both: decode_image encode_image resize convert_image image_hash",
        "Pixels follow Pillow's: EXIF orientation is honoured, grey has its weights, and resizing"
        " weighs colours by alpha. Hashes follow ImageHash's, and differ from Daft's by some bits.",
        "Pass `orientation=False` for images as they are stored. See [Images](images.md).",
    ),
    Row(
        "both: decode_image_file image_file_metadata",
        "They decode as `decode_image` does, and take any `File`. The `mode` of a file is the one"
        " that it decodes to, so never `P` or `CMYK`. The metadata of NULL is NULL.",
    ),
    Row(
        "CheckpointConfig CheckpointStore IdempotentCommit KeyFilteringSettings"
        " DataFrame: skip_existing",
        "They are for the writers of files, and unlike Daft's do not need Ray. A write that"
        " was cut short resumes only with the same plan and input. A store has no methods for"
        " catalogs' commits, and the sizes of actors have no effect.",
        "See [Resuming jobs](resuming.md).",
    ),
    Row(
        "DataFrame: write_parquet write_csv write_json",
        "Without a `write_mode`, a write to where there is data is an error, and does not append.",
        'Pass `write_mode="append"`.',
    ),
    Row(
        "read_csv read_json",
        "Nothing becomes NULL or is dropped in silence. Types are inferred from all of a file, or"
        " from samples throughout, and a value that still does not fit is an error, as are a stray"
        " quote and a JSON key that is repeated or unknown. Mixed JSON values are text. In a CSV"
        " file of one column, a blank line is NULL.",
        "Give the column's type in `schema`.",
    ),
    Row(
        "read_parquet",
        "A column that is wider in a later file takes that type, so its values are not cut. An"
        " INT96 timestamp that overflows its unit is an error, and does not wrap around.",
        "Give the type in `schema`, or a coarser `coerce_int96_timestamp_unit`.",
    ),
    Row(
        "sql sql_expr",
        "The dialect is Tailrace's, which follows PostgreSQL: unquoted names match in any case,"
        " `1.5` is a decimal, and dividing by zero is an error. Functions have the names and types"
        " of [ours](functions.md). As in Daft, `list[0]` is the first element, and a cast to an"
        " integer truncates.",
    ),
    Row(
        "get_function get_aggregate_function",
        "They call what `attach_function` attached. In Daft they reach only native extensions.",
    ),
    Row(
        "both: cast",
        "A value that cannot be converted is an error, and does not become NULL or wrap around.",
        "Use `try_cast`.",
    ),
    Row(
        "both: sum product list_sum negate abs shift_left",
        "Integer overflow is an error, and does not wrap around.",
        "Cast to a wider type first.",
    ),
    Row(
        "read_video_frames both: video_frames video_keyframes video_metadata"
        " functions: audio_metadata resample",
        "They run an installed ffmpeg, and need no Python package. Scaled frames keep sharper"
        " colours, resampled sound differs a little, and `frame_dts` is NULL.",
        "See [Audio and video](audio-and-video.md).",
    ),
    Row("both: mean avg", "The mean of decimals is a float."),
    Row(
        "both: is_in",
        "As in SQL, it is NULL for a value that equals none of the others if one of those is NULL."
        " If the others are a column, all its values count, and not only those of the row's batch.",
    ),
    Row(
        "DataFrame: sample shuffle functions: random_int",
        "A seed gives the same draws whatever the size of batches, so they are not Daft's.",
    ),
    Row("both: unix_date", "A day before 1970 is an error, and does not wrap around."),
    Row(
        "functions: classify_image classify_text embed_image embed_text llm_generate prompt",
        "NULL gives NULL. A text that is too long for an endpoint fails, and is not embedded in"
        " pieces. A model's own code runs only with `trust_remote_code=True`. The providers"
        " `google` and `vllm` are missing.",
        'Give `"openai"` the `base_url` of their endpoints. See [Models](models.md).',
    ),
    Row("set_model", "Calls that name no provider use this model. In Daft, none does."),
]

_FILES = (
    "Export the data as Parquet, or read it with that system's own client and use `from_arrow`."
)

REFUSED = [
    Row(
        "read_deltalake read_hudi read_iceberg read_kafka read_lance read_paimon read_sql"
        " from_dask_dataframe Catalog: from_iceberg",
        "Tailrace has no connectors or catalogs for other systems.",
        _FILES,
    ),
    Row(
        "datasets",
        "These load particular data sets from their publishers: Common Crawl, DROID and LeRobot.",
        "Give the files' URLs to `read_warc`, `read_parquet` or `read_video_frames`.",
    ),
    Row(
        "DataFrame: write_bigtable write_clickhouse write_deltalake write_huggingface write_iceberg"
        " write_lance write_paimon write_sql write_turbopuffer to_dask_dataframe",
        "Tailrace has no connectors for other systems.",
        "Hand that system's own client the batches of `to_arrow_iter`, or use `write_sink`.",
    ),
    Row(
        "io: AzureConfig CosConfig GCSConfig GooseFSConfig GravitinoConfig HdfsConfig TosConfig"
        " UnityConfig",
        "The only stores are local disks, S3, HTTP and Hugging Face.",
        "Use the store's S3 API with `S3Config(endpoint_url=...)`, or signed URLs.",
    ),
    Row(
        "load_extension get_loaded_extension_paths attach_subscriber detach_subscriber"
        " with_subscriber Expression: udf",
        "These are hooks into Daft's own engine.",
        "Write functions with `tailrace.func`, and follow a query with `explain` and `metrics`.",
    ),
]


def names(text: str) -> list[str]:
    """Spell out a list of names, as "col", "DataFrame.join" and "functions.upper"."""
    found, prefixes = list[str](), [""]
    for word in text.split():
        if word.endswith(":"):
            others = {"tailrace:": [""], "both:": ["Expression.", "functions."]}
            prefixes = others.get(word, [word[:-1] + "."])
        else:
            found += [prefix + word for prefix in prefixes]
    return found


class RefusedError(AttributeError):
    """The name is one of Daft's that Tailrace does not have."""


def missing(owner: str, name: str) -> Exception:
    """Return the error for a name that owner lacks. Its `__getattr__` calls this."""
    keys = {f"{owner}.{name}"} | ({name} if owner in ("tailrace", "io", "Session") else set())
    for row in REFUSED if not name.startswith("_") else []:
        if keys.intersection(names(row.names)):
            # An import would replace the words of an AttributeError with its own.
            user = sys._getframe(1).f_back
            importing = user and opcode.opname[user.f_code.co_code[user.f_lasti]] == "IMPORT_FROM"
            kind = ImportError if importing else RefusedError
            return kind(f"Daft's {name} is refused. {row.why} {row.instead}")
    return AttributeError(f"{owner} has no attribute {name!r}")


def refusing(name: str) -> object:
    """Return a static method that is refused as a name of the table is."""

    def refuse(*_: object, **__: object) -> None:
        raise missing("tailrace", name)

    return staticmethod(refuse)
