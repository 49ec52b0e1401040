"""Parquet files and Hugging Face data sets, both of which arrive as Arrow batches."""

import re
from collections.abc import Iterable
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from caltrop_core.readers import rows
from caltrop_core.readers.rows import EMPTY_ROW, Fault, Numbered

# Small, because a dictionary-encoded column can unpack to far more than its stated size.
_BATCH_ROWS = 128
_HUB_NAME = re.compile(
    r"(?P<path>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>[\w./-]+))?(:(?P<name>[\w.+-]*))?(:(?P<split>[\w.]+))?"
)


def parquet_rows(file: BinaryIO) -> Numbered:
    try:
        parquet = pq.ParquetFile(file)
        about = parquet.metadata
        rows.check_count(about.num_rows)
        rows.check_size(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        yield from _batch_rows(parquet.iter_batches(_BATCH_ROWS))
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Fault(f"not a readable Parquet file ({rows.summary(error)}). Export it again.") from None


def hub_rows(name: str) -> Numbered:
    if not (match := _HUB_NAME.fullmatch(name)):
        raise Fault("write it as hf:OWNER/NAME[@REVISION][:CONFIG[:SPLIT]], like hf:openai/gsm8k:main:test.")
    options = {key: value for key, value in match.groupdict().items() if value}
    try:
        import datasets
    except ImportError:
        raise Fault("hf: data sets need the `study` extra: pip install 'caltrop[study]'.") from None
    # Otherwise each load is reported to a counter on another host.
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    split = options.pop("split", None)
    try:
        builder = datasets.load_dataset_builder(**options)
        rows.check_size(max(builder.info.download_size or 0, builder.info.dataset_size or 0))
        builder.download_and_prepare()
        splits = builder.as_dataset()
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        fix = "Check the name and the connection; a private data set needs HF_TOKEN."
        raise Fault(f"cannot load it ({rows.summary(error)}). {fix}") from None
    split = split or (next(iter(splits)) if len(splits) == 1 else "train")
    if split not in splits:
        fix = f"End the name with :CONFIG:SPLIT or ::SPLIT, choosing from: {', '.join(splits)}."
        raise Fault(f"it has no split '{split}'. {fix}")
    rows.check_count(len(splits[split]))
    yield from _batch_rows(splits[split].with_format("arrow").iter(_BATCH_ROWS))


def _batch_rows(batches: Iterable[Any]) -> Numbered:
    number = size = 0
    for batch in batches:
        size += (batch_size := batch.nbytes)
        rows.check_size(size)
        if len(set(batch.schema.names)) < batch.num_columns:
            raise Fault("two columns have the same name. Rename one.")
        for offset in range(len(batch)) if batch_size > rows.MAX_ROW_LENGTH else ():
            rows.check_length(batch.slice(offset, 1).nbytes, number + offset + 1, "row")
        for row in _without_nanoseconds(batch).to_pylist():
            number += 1
            rows.check_depth(row, number, "row")
            yield number, row if any(value is not None for value in row.values()) else EMPTY_ROW


def _without_nanoseconds(batch: Any) -> Any:
    """Without pandas, Python has no type for them."""
    for place, field in enumerate(batch.schema):
        if pa.types.is_timestamp(field.type) and field.type.unit == "ns":
            coarser = batch.column(place).cast(pa.timestamp("us", field.type.tz), safe=False)
            batch = batch.set_column(place, field.name, coarser)
    return batch
