"""Embeds the paragraphs of text files into Parquet, and finds those that are nearest to a question.

python examples/search_documents.py 'docs/*.md' index 'What if a query runs out of memory?'
"""

import sys

import tailrace as tr
from tailrace.functions import embed_text


def main(documents: str, index: str, question: str) -> None:
    text = tr.col("text")
    # One expression serves the paragraphs and the question, so the model is loaded only once.
    embedding = embed_text(text, model="sentence-transformers/all-MiniLM-L6-v2").alias("embedding")

    files = tr.read_text(documents, whole_text=True, file_path_column="path")
    paragraphs = files.with_column("text", text.split("\n\n")).explode("text")
    # The filter is written last, but runs before the model.
    embedded = paragraphs.select("path", text, embedding).where(text.length() >= 40)
    embedded.write_parquet(index, write_mode="overwrite")

    (wanted,) = tr.from_pydict({"text": [question]}).select(embedding).to_pydict()["embedding"]
    stored = tr.read_parquet(index)
    query = tr.lit(wanted).cast(stored.schema()["embedding"].dtype)
    distance = stored["embedding"].cosine_distance(query).alias("distance")
    for row in stored.select("path", text, distance).sort("distance").limit(3).iter_rows():
        print(f"{row['distance']:.3f} {row['path']}: {' '.join(row['text'].split())[:200]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
