"""Inserting, copying, reading ids and paging with SQLAlchemy. The table is in docs/clients.md."""

import io
import json

from sqlalchemy import BigInteger, Column, Text, cast, create_engine, func, select
from sqlalchemy.dialects.postgresql import UUID
from sqlalchemy.orm import Session, declarative_base


class Link(declarative_base()):
    __tablename__ = "links"
    id = Column(BigInteger, primary_key=True, server_default=func.snowflake_next())
    url = Column(Text, nullable=False)


with Session(create_engine("postgresql+psycopg2://")) as session, session.begin():
    for urls in (["/one"], ["/a", "/b", "/c"]):
        links = [Link(url=url) for url in urls]
        session.add_all(links)
        session.flush()
        print(*(link.id for link in links))

    cursor = session.connection().connection.cursor()
    cursor.copy_expert("COPY links (url) FROM STDIN", io.StringIO("/x\n/y\n"))

    for id in (1161380288898609914, cast("017f22e2-79b0-7cc3-98c4-dc0c0c07398f", UUID(False))):
        print(session.scalar(select(cast(func.extract_timestamp(id), Text))))

    first_four, after = select(Link).order_by(Link.id).limit(4), -1
    while page := session.scalars(first_four.where(Link.id > after)).all():
        print(json.dumps([{"id": str(link.id), "url": link.url} for link in page]))
        after = page[-1].id
